// From a product, the customers to offer it to.

import { post } from "./api.js";
import { card, listHead } from "./cards.js";
import { watchTab } from "./controls.js";
import { byId, h, put } from "./dom.js";
import { titleOf, userName, words } from "./known.js";
import { empty, notes, pane } from "./pane.js";
import { chooser, starters } from "./search.js";
import { change, view } from "./view.js";

const prospect = (pick) =>
  card({ ...pick, title: userName(pick.user, pick.title) }, {
    actions: h("button", { onclick: () => change({ tab: null, user: pick.user, without: null }) }, "Open"),
  });

async function audience() {
  const { item } = view;
  if (!item) return empty(`Which ${words.item}?`, `Choose one to see the ${words.users} to offer it to.`, await starters("item"));
  const answer = await post("audience", { item, k: 20, explain: "detailed" });
  return [
    listHead(`Offer ${await titleOf("item", item)} to`),
    notes(answer.notes),
    answer.picks.length ? h("ol.stack", answer.picks.map(prospect)) : empty("Nobody to offer it to", `Try another ${words.item}.`),
  ];
}

export function startAudience() {
  put(byId("product"), chooser("item"));
  watchTab("audience", () => view.item, pane(byId("prospects"), audience));
}
