"""How soon the console's Account page repaints after a slider moves, on `retail`."""

import random
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import whyrec
from benchmarks import common
from benchmarks.service import serving
from tests.browsing import CHROMIUM, MISSING, chromium

CUSTOMERS, TARGET_MS = 10, 100
SLIDERS = {"the diversity dial": (0, (0.2, 0.4, 0.6, 0.8, 0)), "a source's weight": (1, (0, 0.5, 2, 3, 1))}
# A task queued from a frame's callback runs once that frame is painted.
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_MOVE = f"""async ([at, value]) => {{
  const slider = document.querySelectorAll("#sliders [type=range]")[at], list = document.getElementById("results");
  const redrawn = new Promise((done) => new MutationObserver(done).observe(list, {{childList: true}}));
  const began = performance.now();
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
  await redrawn;
  await {_PAINTED};
  if (!list.querySelector(".card")) throw new Error(list.textContent);
  return performance.now() - began;
}}"""
_UNIT = f"""async () => {{
  const began = performance.now();
  document.querySelector("h1").textContent = (await (await fetch("/v1/me")).json()).key + began;
  await {_PAINTED};
  return performance.now() - began;
}}"""
UNIT = "unit: `GET /v1/me` and a repaint"


def measure(model: Path) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in (*SLIDERS, UNIT)}
    users = random.Random(0).sample(whyrec.load(model).users, CUSTOMERS)
    with serving(model, 1) as (port, _), chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        for user in users:
            page.goto(f"http://127.0.0.1:{port}/console/account?{urlencode({'user': user})}")
            page.wait_for_selector("#results[aria-busy=false] .card")
            for name, (at, values) in SLIDERS.items():
                for value in values:
                    times[name].append(page.evaluate(_MOVE, [at, value]))
                    times[UNIT].append(page.evaluate(_UNIT))
    return times


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--model", type=Path, help="a model of retail, to skip the fit")
    given = parser.parse_args()
    if CHROMIUM is None:
        raise SystemExit(MISSING)
    with TemporaryDirectory() as folder:
        model = Path(folder, "retail.whyrec")
        common.place_model(given.sets, "retail", given.model, model)
        times = measure(model)
    unit = median(times[UNIT])
    rows = [
        [
            name,
            f"{median(own):.0f}",
            f"{quantiles(own, n=20)[-1]:.0f}",
            f"{sum(one <= TARGET_MS for one in own) / len(own):.0%}",
            f"{median(own) / unit:.1f}",
        ]
        for name, own in times.items()
    ]
    common.print_table(["move", "median ms", "p95 ms", f"within {TARGET_MS} ms", "median in units"], rows)


if __name__ == "__main__":
    main()
