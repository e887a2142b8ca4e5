// The diversity dial, and a slider for each source that counts.

import { slider } from "./controls.js";
import { h, percent, spoken } from "./dom.js";
import { model } from "./known.js";
import { change, changeIn, view } from "./view.js";

/** `kinds` name the sets of weights that the page's lists use. */
export function steering(kinds) {
  const learned = (source) => Math.max(...kinds.map((kind) => model.weights[kind]?.[source] ?? 0));
  const sources = Object.keys(model.weights.history).filter(learned).sort((a, b) => learned(b) - learned(a));
  return [
    slider("Diversity", {
      read: () => view.diversity ?? 0,
      write: (value) => change({ diversity: value || null }, true),
      say: (value) => (value ? percent(value) : "best match"),
    }),
    h("h4", "How much each source counts"),
    sources.map((source) =>
      slider(spoken(source), {
        max: 3,
        step: 0.1,
        read: () => view.weights?.[source] ?? 1,
        write: (value) => changeIn("weights", source, value === 1 ? null : value, true),
        say: (value) => (value ? `× ${Number(value).toFixed(1)}` : "off"),
      })),
  ];
}
