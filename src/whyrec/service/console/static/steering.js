// The diversity dial and, behind Details, a slider for each source that has a say in the list on show.

import { slider } from "./controls.js";
import { h, percent, spoken } from "./dom.js";
import { change, changeIn, view } from "./view.js";

const STRONGEST = 3;
const LARGE_SHARE = 0.1;

const factor = (source) =>
  slider(spoken(source), {
    max: STRONGEST,
    step: 0.1,
    read: () => view.weights?.[source] ?? 1,
    write: (value) => changeIn("weights", source, value === 1 ? null : value, true),
    say: (value) => (value ? `× ${Number(value).toFixed(1)}` : "off"),
  });

/** By chance, the weight of `reorder` acts on the line for habit. */
const sourceOf = ({ kind, ref }) => (kind === "source" ? ref : kind === "rule" && ref === "habit" ? "reorder" : null);

/** The sources whose slider would change the order of these picks, or much of a score; the weightiest first. */
function telling(picks) {
  const lines = picks.map(({ why }) => new Map(why.parts.filter(sourceOf).map((line) => [sourceOf(line), line.value])));
  const sizes = picks.map(({ why }) => why.parts.reduce((sum, line) => sum + Math.abs(line.value), 0));
  const sources = [...new Set(lines.flatMap((own) => [...own.keys()]))];
  const value = (source, at) => lines[at].get(source) ?? 0;
  const weight = (source) => picks.reduce((sum, _, at) => sum + Math.abs(value(source, at)), 0);
  const lead = (source, at, times) => picks[at].score - picks[at + 1].score + (times - 1) * (value(source, at) - value(source, at + 1));
  const reorders = (source) =>
    picks.slice(1).some((_, at) => [0, STRONGEST].some((times) => lead(source, at, times) < Math.min(lead(source, at, 1), 0) - 1e-4));
  const isLarge = (source) => sources.length > 1 && picks.some((_, at) => Math.abs(value(source, at)) > LARGE_SHARE * sizes[at]);
  const alone = sources.length === 1 && picks.every(({ why }) => why.parts.every((line) => line.ref !== "base")); // it only sets the scale
  return alone ? [] : sources.filter((source) => reorders(source) || isLarge(source)).sort((a, b) => weight(b) - weight(a));
}

/** Call `show(picks, asked)` with each list. The sliders stay as they are while only they change. */
export function steering() {
  const dial = slider("Diversity", {
    read: () => view.diversity ?? 0,
    write: (value) => change({ diversity: value || null }, true),
    say: (value) => (value ? percent(value) : "best match"),
  });
  const [sliders, box] = [new Map(), h("div.stack.weights")];
  const details = h("details", { hidden: true }, h("summary", "Details"), h("h3.caption", "How much each source of evidence counts"), box);
  let [question, offered] = [null, []];
  function show(picks, { weights = {}, diversity, ...rest }) {
    const wanted = [...new Set([...(question === JSON.stringify(rest) ? offered : []), ...telling(picks), ...Object.keys(weights)])];
    question = JSON.stringify(rest);
    details.hidden = !wanted.length;
    dial.hidden = !picks.length && !diversity;
    if (String(wanted) === String(offered)) return;
    for (const source of wanted) if (!sliders.has(source)) sliders.set(source, factor(source));
    const grown = offered.every((source, at) => source === wanted[at]); // redrawing would drop a slider in mid-drag
    box[grown ? "append" : "replaceChildren"](...wanted.slice(grown ? offered.length : 0).map((source) => sliders.get(source)));
    offered = wanted;
  }
  return Object.assign(h("div.stack", dial, details), { show });
}
