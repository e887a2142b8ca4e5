// From a product, the customers to offer it to.

import { post } from "./api.js";
import { card, listHead } from "./cards.js";
import { choice, watchTab } from "./controls.js";
import { byId, h, put } from "./dom.js";
import { feedbackButtons } from "./feedback.js";
import { hasSource, mayWrite, model, titleOf, userName, words } from "./known.js";
import { empty, notes, pane } from "./pane.js";
import { chooser, starters } from "./search.js";
import { change, view } from "./view.js";

const LENGTHS = [...new Set([20, 50, 100, 200].map((length) => Math.min(length, model.limits.k)))];
const asked = () => ({ item: view.item, k: view.count ?? LENGTHS[0], offer: view.offer });

const refresh = pane(byId("prospects"), async () => {
  const query = asked();
  if (!query.item) return empty(`Which ${words.item}?`, `Choose one to see the ${words.users} to offer it to.`, await starters("item"));
  const [answer, product] = await Promise.all([post("audience", { ...query, explain: "detailed" }), titleOf("item", query.item)]);
  function prospect(pick) {
    const title = userName(pick.user, pick.title);
    const { accept, dismiss } = feedbackButtons({ user: pick.user, item: query.item }, { user: title, item: product }, refresh);
    const open = h("button", { onclick: () => change({ tab: null, user: pick.user, without: null }) }, "Open");
    return card({ ...pick, title }, { actions: [open, mayWrite && [accept, dismiss]] });
  }
  return [
    listHead(`Offer ${product} to`, answer.picks.length > 0 && query, "audience"),
    notes(answer.notes),
    answer.picks.length ? h("ol.stack", answer.picks.map(prospect)) : empty("Nobody to offer it to", `Try another ${words.item}.`),
  ];
});

export function startAudience() {
  const whom = [["new", "New to it"], ["reorders", "Who may reorder it"], ["both", "Both"]];
  put(byId("product"), chooser("item"),
    hasSource("reorder") && choice("Whom", whom, () => view.offer ?? "new", (offer) => change({ offer })),
    choice("How many", LENGTHS.map((length) => [length, length]), () => asked().k, (count) => change({ count: Number(count) })));
  watchTab("audience", asked, refresh);
}
