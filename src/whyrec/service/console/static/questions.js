// Why not this one, and why this one ahead of that.

import { toast } from "./action.js";
import { post } from "./api.js";
import { byId, h, put } from "./dom.js";
import { voice, words } from "./known.js";
import { waterfall } from "./ledger.js";
import { notes, pane } from "./pane.js";
import { finder, searchBox } from "./search.js";
import { query, view } from "./view.js";

export function startQuestions() {
  let asking;
  const refresh = pane(byId("answer"), async () => {
    const answer = await post(asking.path, { voice, ...query(), ...asking.about });
    const gap = asking.path === "compare" ? answer.why : answer.gap;
    return [
      h("p", answer.text),
      gap && h("details", h("summary", `By source: ${gap.text}`), waterfall(gap, "Difference")),
      notes([...(answer.remedies ?? []).map((remedy) => remedy.text), ...answer.notes]),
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
    searchBox(label, finder("item"), (option) => {
      pair[name] = option;
      if (pair.a && pair.b) ask(`${pair.a.title} against ${pair.b.title}`, "compare", { a: pair.a.id, b: pair.b.id });
    }, { keeps: true });
  put(byId("ask"),
    searchBox("Why not…", finder("item"), ({ id, title }) => ask(`Why not ${title}?`, "why-not", { item: id })),
    h("div.row", side("Compare", "a"), side("With", "b")));
  byId("close").addEventListener("click", () => byId("question").close());
}
