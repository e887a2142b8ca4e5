"""How soon the console repaints a list after a slider moves, on `retail`; and opens a page with 100,000 customers."""

import random
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
import polars as pl
from playwright.sync_api import Browser

import whyrec
from benchmarks import common
from benchmarks.service import serving
from tests.browsing import CHROMIUM, MISSING, chromium

SLIDER_MS, PAGE_MS = 50, 1000
CUSTOMERS, VISITS = 10, 3
MANY, PRODUCTS, LINES_EACH = 100_000, 2000, 6
SLIDERS = {"the diversity dial": (0, (0.2, 0.4, 0.6, 0.8, 0)), "a source's weight": (1, (0, 0.5, 2, 3, 1))}
# By page, its address and what shows that it is ready.
PAGES = {
    "Account, nobody chosen": ("account", "#results .chip"),
    "Account, a customer": ("account?user={user}", "main:has(.history li) .card"),
    "Account, a product's audience": ("account?tab=audience&item={item}", "#prospects .card"),
    "Find": ("find?user={user}", ".card"),
    "Bundles": ("together?tab=bundles&user={user}", ".card"),
    "Model": ("model", ".tiles"),
}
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
_READY = f"""async (selector) => {{
  while (!document.querySelector(selector)) {{
    if (document.querySelector(".state[role=alert]")) throw new Error(document.body.textContent);
    await new Promise(requestAnimationFrame);
  }}
  await {_PAINTED};
  return performance.now();
}}"""
UNIT = "unit: `GET /v1/me` and a repaint"
WINDOW = {"width": 1440, "height": 900}


def sliders(browser: Browser, address: str, model: whyrec.Model) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in (*SLIDERS, UNIT)}
    page = browser.new_page(viewport=WINDOW)
    for user in random.Random(0).sample(model.users, CUSTOMERS):
        page.goto(f"{address}/account?{urlencode({'user': user})}")
        page.click("#sliders summary")
        for name, (at, values) in SLIDERS.items():
            for value in values:
                times[name].append(page.evaluate(_MOVE, [at, value]))
                times[UNIT].append(page.evaluate(_UNIT))
    return times


def pages(browser: Browser, address: str, model: whyrec.Model) -> dict[str, list[float]]:
    """From the start of the navigation to the painted content. The first visits find the server cold."""
    times: dict[str, list[float]] = {name: [] for name in PAGES}
    page, draw = browser.new_page(viewport=WINDOW), random.Random(0)
    for user, item in zip(draw.sample(model.users, VISITS), draw.sample(model.items, VISITS), strict=True):
        for name, (path, ready) in PAGES.items():
            page.goto(f"{address}/{path.format(user=user, item=item)}", wait_until="commit")
            times[name].append(page.evaluate(_READY, ready))
    return times


def many_customers() -> whyrec.Model:
    """Generated, and fitted with the defaults."""
    common.log(f"Fitting {MANY:,} customers")
    draw, users = np.random.default_rng(0), np.arange(MANY).repeat(LINES_EACH)
    items = (users % 50 * 40 + draw.zipf(1.3, len(users))) % PRODUCTS
    days = np.datetime64("2024-01-01") + draw.integers(0, 730, len(users))
    return whyrec.fit(
        events=pl.DataFrame({"user": users, "item": items, "time": days, "price": 1 + items % 97 * 1.25}),
        users=pl.select(user=pl.int_range(MANY)).with_columns(
            title=pl.format("Customer {} Ltd", "user"),
            city=pl.format("City {}", pl.col("user") % 3000),
            owner=pl.format("Owner {}", pl.col("user") % 200),
        ),
        items=pl.select(item=pl.int_range(PRODUCTS)).with_columns(
            title=pl.format("Product {}", "item"), category=pl.format("Aisle {}", pl.col("item") // 40)
        ),
    )


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--pages", action="store_true", help=f"open pages with {MANY:,} customers, and move no slider")
    parser.add_argument("--model", type=Path, help="a model to use, to skip the fit")
    given = parser.parse_args()
    if CHROMIUM is None:
        raise SystemExit(MISSING)
    measure, target = (pages, PAGE_MS) if given.pages else (sliders, SLIDER_MS)
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.whyrec")
        if given.pages and not given.model:
            many_customers().save(model)
        else:
            common.place_model(given.sets, "retail", given.model, model)
        with serving(model, 1) as (port, _), chromium() as browser:
            times = measure(browser, f"http://127.0.0.1:{port}/console", whyrec.load(model))
    rows = [
        [
            name,
            f"{median(own):.0f}",
            f"{quantiles(own, n=20, method='inclusive')[-1]:.0f}",
            f"{max(own):.0f}",
            f"{sum(one <= target for one in own) / len(own):.0%}",
        ]
        for name, own in times.items()
    ]
    common.print_table(["what", "median ms", "p95 ms", "most ms", f"within {target:,} ms"], rows)


if __name__ == "__main__":
    main()
