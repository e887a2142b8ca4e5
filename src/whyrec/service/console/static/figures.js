// Histograms, pros and cons, and chains, for an item whose data has them.

import { post } from "./api.js";
import { h, percent, spoken, svg } from "./dom.js";
import { hasSource, me, model } from "./known.js";

const bar = (label, style, from, width, figure, title) =>
  h("div.bar", { title }, h("span", label),
    svg("svg", { "aria-hidden": "true" }, svg("rect", { class: style, x: `${from}%`, width: `${width}%`, height: 12, rx: 2 })),
    h("span.value", figure));

function histogram(parts) {
  const bars = parts.filter((part) => part.facts).map((part) => part.facts);
  const most = Math.max(...bars.map(({ users }) => users));
  return bars.map(({ lowest, highest, users }) =>
    bar(`Rated ${lowest === highest ? lowest : `${lowest} to ${highest}`}`, "up", 0, (100 * users) / most, users));
}

const prosAndCons = (parts) =>
  parts.map(({ ref, text, facts: { side, size } }) => {
    const [name, width] = [spoken(ref.slice(ref.indexOf("=") + 1)), 50 * Math.abs(size)];
    return side === "pro"
      ? bar(`+ ${name}`, "pro", 50, width, percent(size), text)
      : bar(`− ${name}`, "down", 50 - width, width, percent(-size), text);
  });

const chain = (parts, pick) => h("ol.chain", parts.map((part) => h("li", part.text)), h("li", pick.title));

const FIGURES = [
  ["neighbours", "Ratings by others like them", histogram, !me.user && model.rating_scale],
  ["opinions", "Pros and cons", prosAndCons, !me.user && hasSource("opinions")],
  ["chain", "Chain from their history", chain, model.fields.items.some((field) => field.name !== "title" && field.kind !== "number")],
].filter((figure) => figure.at(-1));
const told = new Map();

function retelling(asked) {
  const key = JSON.stringify(asked);
  const failed = (error) => {
    if (error.status === 422) return null; // this asker or this data has no such figure
    told.delete(key);
    return error;
  };
  if (!told.has(key)) told.set(key, post("why", asked).then(({ picks }) => picks[0].why.parts.find((part) => part.kind === "style"), failed));
  return told.get(key);
}

export function figures(pick, { user, without, voice }) {
  const box = h("div.figures");
  (async () => {
    for (const [style, caption, draw] of user ? FIGURES : []) {
      const retold = await retelling({ user, without, voice, item: pick.item, style });
      if (retold instanceof Error) box.append(h("p.fault.small", `${caption}: ${retold.message}`));
      else if (retold?.parts.length) {
        box.append(h("figure", h("figcaption", caption), draw(retold.parts, pick), style !== "chain" && h("p.soft.small", retold.text)));
      }
    }
  })();
  return box;
}
