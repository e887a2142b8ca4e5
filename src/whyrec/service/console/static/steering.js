// The diversity dial, and a slider for each source that counts.

import { slider } from "./controls.js";
import { h, percent, put, spoken } from "./dom.js";
import { model } from "./known.js";
import { change, changeIn, view, watch } from "./view.js";

const factor = (source) =>
  slider(spoken(source), {
    max: 3,
    step: 0.1,
    read: () => view.weights?.[source] ?? 1,
    write: (value) => changeIn("weights", source, value === 1 ? null : value, true),
    say: (value) => (value ? `× ${Number(value).toFixed(1)}` : "off"),
  });

/** `kinds()` names the sets of weights that the list on show uses. The weightiest source comes first. */
export function steering(kinds) {
  const sources = Object.keys(model.weights.history);
  const sliders = new Map(sources.map((source) => [source, factor(source)]));
  const learned = (source) => Math.max(...kinds().map((kind) => model.weights[kind]?.[source] ?? 0));
  const box = h("div.stack");
  watch(kinds, () => put(box, sources.filter(learned).sort((a, b) => learned(b) - learned(a)).map((source) => sliders.get(source))));
  const dial = slider("Diversity", {
    read: () => view.diversity ?? 0,
    write: (value) => change({ diversity: value || null }, true),
    say: (value) => (value ? percent(value) : "best match"),
  });
  return [dial, h("h4", "How much each source counts"), box];
}
