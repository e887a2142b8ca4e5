// Why not this one, and why this one ahead of that.

import { toast } from "./action.js";
import { post } from "./api.js";
import { isByChance } from "./cards.js";
import { byId, h, put } from "./dom.js";
import { voice, words } from "./known.js";
import { reasonBars, waterfall } from "./ledger.js";
import { notes, pane } from "./pane.js";
import { finder, searchBox } from "./search.js";
import { query, view } from "./view.js";

async function reasonsFor(item, asked) {
  const [{ title, reasons, why }] = (await post("why", { ...asked, item })).picks;
  return h("div", h("h3", title), reasonBars(reasons, isByChance(why)));
}

export function startQuestions() {
  let asking;
  const refresh = pane(byId("answer"), async () => {
    const asked = { voice, ...query() };
    const answer = await post(asking.path, { ...asked, ...asking.about });
    const [gap, ...sides] = asking.path === "compare" ? [answer.why, answer.a, answer.b] : [answer.gap, answer, answer.rival];
    return [
      h("p", answer.text),
      notes([...(answer.remedies ?? []).map((remedy) => remedy.text), ...answer.notes]),
      gap && [
        await Promise.all(sides.map(({ item }) => reasonsFor(item, asked))),
        h("details", h("summary", "Details"), h("h3.caption", `By source: ${gap.text}`), waterfall(gap, "Difference")),
      ],
    ];
  });
  function ask(title, path, about) {
    if (!view.user) return toast(`First choose the ${words.user} to ask about.`);
    asking = { path, about };
    put(byId("question-title"), title);
    put(byId("answer"));
    byId("question").showModal();
    refresh();
  }
  const pair = {};
  const side = (label, name) =>
    searchBox(label, words.item, finder("item"), (option) => {
      pair[name] = option;
      if (pair.a && pair.b) ask(`${pair.a.title} against ${pair.b.title}`, "compare", { a: pair.a.id, b: pair.b.id });
    }, { keeps: true, cleared: () => delete pair[name] });
  put(byId("ask"),
    searchBox("Why not…", words.item, finder("item"), ({ id, title }) => ask(`Why not ${title}?`, "why-not", { item: id })),
    h("div.pair", side("Compare", "a"), side("With", "b")));
  byId("close").addEventListener("click", () => byId("question").close());
}
