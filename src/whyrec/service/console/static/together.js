// Together: items with the contacts to share them with, and bundles.

import { post } from "./api.js";
import { bundle, bundleSettings } from "./bundle.js";
import { card, listHead } from "./cards.js";
import { onTab, slider, watchTab } from "./controls.js";
import { byId, h, percent, put } from "./dom.js";
import { figures } from "./figures.js";
import { hasSource, me, ownUser, titleOf, userName, voice, words } from "./known.js";
import { empty, notes, pane } from "./pane.js";
import { chooser, starters } from "./search.js";
import { change, view, watch } from "./view.js";

const initials = (title) => title.split(/\s+/, 2).map((word) => [...word][0]).join("").toUpperCase();
const member = ({ title }) => h("li.row", h("span.avatar", { "aria-hidden": "true" }, initials(title)), title);
const asked = () => ({ user: view.user, voice, k: view.k, balance: view.balance, min_size: view.min_size });

async function outings() {
  if (!hasSource("social")) {
    return empty("This data has no contacts", `Groups need a links table that says which ${words.users} know each other. Bundles work without one.`,
      h("button.primary", { onclick: () => change({ tab: "bundles" }) }, "Make a bundle"));
  }
  const query = asked();
  if (!query.user) return empty("Whose contacts?", `Search the ${words.users}, or start with one of the most active.`, await starters("user"));
  const answer = await post("together", { ...query, explain: "detailed" });
  const outing = (pick) =>
    card(pick, { body: h("ul.members", { "aria-label": "Group" }, pick.group.map(member)), more: () => figures(pick, query) });
  return [
    listHead(`For ${userName(query.user, await titleOf("user", query.user))} and their contacts`, answer.picks.length > 0 && query, "together"),
    notes(answer.notes),
    answer.picks.length ? h("ol.stack", answer.picks.map(outing)) : empty("No group forms", `Allow a smaller group, or choose another ${words.user}.`),
  ];
}

if (me.user) change({ user: ownUser }, true);
const forGroups = h("div.stack", hasSource("social") && [
  slider(`Weight of the ${words.item} over its group`, {
    read: () => view.balance ?? 0.5, write: (balance) => change({ balance }, true), say: percent,
  }),
  slider("Smallest group", {
    min: 1, max: 5, step: 1, read: () => view.min_size ?? 1, write: (size) => change({ min_size: size }, true), say: String,
  }),
]);
const forBundles = bundleSettings();
put(byId("who"), chooser("user"));
watch(() => onTab("groups"), (on) => put(byId("settings"), on ? forGroups : forBundles));
watchTab("groups", asked, pane(byId("outings"), outings));
watchTab("bundles", () => view, pane(byId("bundle"), bundle));
