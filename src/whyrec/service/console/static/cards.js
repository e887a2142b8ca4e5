// A pick: its score first, its reasons next, and its ledger by source behind Details.

import { action } from "./action.js";
import { download } from "./api.js";
import { h, money, percent, put } from "./dom.js";
import { reasonBars, waterfall } from "./ledger.js";

const opened = new Set(); // so that a ledger stays open while the list re-ranks

export const chip = (text, tone = "plain") => h(`span.chip.${tone}`, text);
const sentence = (text) => (text.endsWith(".") ? text : `${text}.`);
export const isByChance = (why) => why.facts?.chance != null && why.parts.some((line) => line.kind === "rule" && line.ref === "base");

/** A list that is ranked by chance scores logarithms, which tell a reader less than the chance itself. */
function headline({ score, why }) {
  const { chance, chance_days: days, expected_value: worth } = why.facts ?? {};
  const byChance = isByChance(why);
  const isLogOf = (figure) => byChance && Math.abs(score - Math.log(figure)) < 0.005; // not once a rule or the dial has moved it
  const meaning = isLogOf(chance) ? `a ${percent(chance)} chance` : isLogOf(worth) && "the expected value";
  return {
    byChance,
    total: meaning ? `Score: the logarithm of ${meaning}` : "Score",
    figure: byChance ? [h("b", percent(chance)), `chance in ${days}\u00a0days`] : [h("b", score.toFixed(2)), "score"],
    facts: [
      chance != null && !byChance && chip(`${percent(chance)} chance in ${days} days`, "good"),
      worth != null && chip(`Expected value ${money(worth)}`),
    ],
  };
}

/** `more()` is drawn under the waterfall, once Details is opened. With `open`, the title is a button that calls it. */
export function card(pick, { chips, body, actions, more, open } = {}) {
  const id = pick.item ?? pick.user;
  const { byChance, total, figure, facts } = headline(pick);
  const { reasons } = pick;
  const evidence = h("div.stack");
  const draw = () => evidence.firstChild || put(evidence, h("h4", "Evidence by source"), waterfall(pick.why, total), more?.());
  const details = h("details", { open: opened.has(id) }, h("summary", "Details"), evidence);
  details.addEventListener("toggle", () => (details.open ? (opened.add(id), draw()) : opened.delete(id)));
  if (details.open) draw();
  return h("li", h("article.card", { "aria-label": pick.title },
    h("div.score", figure),
    h("div.stack",
      h("div.spread", h("h3", h("span.rank", pick.rank), " ", open ? h("button.link.title", { onclick: open }, pick.title) : h("span.title", pick.title)), h("div.row", actions)),
      (pick.text || !reasons.length) && h("p.reason", sentence(pick.reason || "No evidence speaks for this one in particular")),
      reasons.length > 0 && reasonBars(reasons, byChance),
      h("div.chips", chips, facts),
      body),
    details));
}

/** With a `query`, it offers the answer to that question as a file. */
export function listHead(title, query, question = "recommend") {
  const button = (label, ending) => action(label, () => download(`console/export/${question}.${ending}`, query));
  return h("div.spread", h("h2", title), query && h("div.row", button("Export CSV", "csv"), button("Export Excel", "xlsx")));
}
