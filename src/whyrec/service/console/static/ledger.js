// A pick's reasons as bars, and a ledger as a waterfall whose steps open to show their terms.

import { h, signed, spoken, svg } from "./dom.js";

const linesOf = (reason) => reason.parts.filter((part) => part.kind !== "style");

/** By chance, the remainder holds the logarithm of the usual chance, beside which no other bar would show. */
export function reasonBars(reasons, byChance) {
  const size = (entry) => (byChance && entry.kind === "remainder" ? 0 : Math.abs(entry.value));
  const full = Math.max(...reasons.map(size)) || 1;
  return h("ul.reasons", { "aria-label": "Reasons" }, reasons.map((entry) =>
    h(entry.kind === "remainder" ? "li.rest" : "li", h("span", entry.text),
      svg("svg", { "aria-hidden": "true" },
        svg("rect", { class: entry.value < 0 ? "down" : "up", width: `${(100 * size(entry)) / full}%`, height: "100%", rx: 2 })),
      h("span.value", signed(entry.value)))));
}

export function waterfall(why, total = "Score") {
  const lines = linesOf(why);
  const ends = lines.reduce((sums, line) => [...sums, sums.at(-1) + line.value], [0]);
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const x = (value) => (100 * (value - low)) / (high - low || 1);
  const step = (tag, label, from, to, style) =>
    h(tag, h("span", label),
      svg("svg", { "aria-hidden": "true" },
        svg("line", { x1: `${x(from)}%`, x2: `${x(from)}%`, y1: -8, y2: 16 }),
        svg("rect", { class: style, x: `${x(Math.min(from, to))}%`, width: `${Math.max(Math.abs(x(to) - x(from)), 0.6)}%`, height: 16, rx: 2 })),
      h("span.value", signed(to - from)));
  const rows = lines.map((line, at) => {
    const terms = linesOf(line);
    const row = step(terms.length ? "summary.step" : "div.step", line.text, ends[at], ends[at + 1], line.value < 0 ? "down" : "up");
    if (line.kind === "source") row.title = `Source: ${spoken(line.ref ?? "")}`;
    const told = terms.map((term) => h("li", h("span", term.text), h("span.value", signed(term.value))));
    return terms.length ? h("details", row, h("ul.terms", told)) : row;
  });
  return h("div.waterfall", rows, step("div.step.total", total, 0, why.value, "sum"));
}
