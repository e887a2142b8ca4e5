// One partner on a page, and those like it.

import { get, post } from "./api.js";
import { card, chip, listHead } from "./cards.js";
import { connectButton } from "./connections.js";
import { watchTab } from "./controls.js";
import { byId, h, put, spoken, svg } from "./dom.js";
import { mayWrite, me, words } from "./known.js";
import { addButton } from "./offer.js";
import { empty, notes, pane } from "./pane.js";
import { chooser, starters } from "./search.js";
import { change, view } from "./view.js";

const ALIKE = 5;

export const openProfile = (item) => () => {
  change({ tab: "profile", item, adding: null });
  scrollTo(0, 0);
};

/** Each count as a bar of its deals, with those won filled in. */
function counts(caption, rows, arePartners = false) {
  const most = Math.max(...rows.map(({ deals }) => deals), 1);
  const bar = (style, size) => svg("rect", { class: style, width: `${(100 * size) / most}%`, height: "100%", rx: 3 });
  return rows.length > 0 && h("figure", h("figcaption", caption), h("ul.counts", rows.map(({ name, text, deals, won }) =>
    h("li", arePartners ? h("button.link", { onclick: openProfile(name) }, text) : text,
      svg("svg", { "aria-hidden": "true" }, bar("all", deals), bar("up", won))))));
}

const record = (profile) => [
  h("div.figures",
    Object.entries(profile.fields).map(([name, rows]) => counts(`By ${spoken(name).toLowerCase()}`, rows)),
    counts("Trend", profile.trend), counts("Usual rivals", profile.rivals, true), counts("Teams with", profile.teams_with, true),
    counts("Works for", profile.works_for)),
  profile.deals > 0 && h("p.soft.small", `A bar is as long as its ${words.deals}, and its filled part was won.`),
];

/** A profile counts single deals and names customers, so a bound key sees the form alone. */
async function profileOf() {
  const { item } = view;
  if (!item) return empty(`Which ${words.item}?`, "See what it offers and wins, and those like it.", await starters("item"));
  const like = { item, k: ALIKE };
  const [about, profile, alike] = await Promise.all([
    get("item", { item }), !me.user && post("profile", { item }), post("similar", { ...like, explain: "detailed" }),
  ]);
  const edit = mayWrite && (!me.user || me.partner === about.item) && h("button", { onclick: () => change({ tab: "offer" }) }, "Edit its form");
  return [
    h("div.panel",
      h("div.spread", h("h2.name", about.title), h("div.row", view.user && connectButton(about), edit)),
      profile && [h("p", profile.text), Object.entries(profile.sizes).map(([name, { text }]) => h("p", `${text} (${spoken(name).toLowerCase()}).`))],
      h("div.chips", Object.entries(about.attributes).map(([name, values]) => chip(`${spoken(name)}: ${values.join(", ")}`))),
      profile && [notes(profile.notes), record(profile)]),
    listHead(`Like ${about.title}`, alike.picks.length > 0 && like, "similar"),
    notes(alike.notes),
    alike.picks.length > 0 && h("ol.stack", alike.picks.map((pick) => card(pick, { open: openProfile(pick.item) }))),
  ];
}

export function startProfile() {
  put(byId("subject"), chooser("item"), addButton());
  watchTab("profile", () => view.item, pane(byId("partner"), profileOf));
}
