// Account: one customer's history and list.

import { action } from "./action.js";
import { get, post } from "./api.js";
import { startAudience } from "./audience.js";
import { card, chip, listHead } from "./cards.js";
import { connectButton } from "./connections.js";
import { choice, watchTab } from "./controls.js";
import { byId, capital, day, h, put, spoken } from "./dom.js";
import { dismissals, feedbackButtons } from "./feedback.js";
import { figures } from "./figures.js";
import { hasSource, mayWrite, me, model, ownUser, titleOf, userName, voice, words } from "./known.js";
import { empty, notes, pane } from "./pane.js";
import { startQuestions } from "./questions.js";
import { chooser, starters } from "./search.js";
import { steering } from "./steering.js";
import { change, query, view, watch } from "./view.js";

const HISTORY_PAGE = Math.min(50, model.limits.k);
const unticked = () => [view.without ?? []].flat();

function historyRow({ item, title, kind, rating, times, last }) {
  const tick = h("input", { type: "checkbox", value: item, checked: !unticked().includes(item) });
  tick.addEventListener("change", () =>
    change({ without: tick.checked ? unticked().filter((other) => other !== item) : [...unticked(), item] }));
  const rated = rating != null;
  const facts = [kind && !(rated && kind === "rated") && capital(kind), rated && `Rated ${rating}`, times > 1 && `${times} times`, last && day(last)];
  return h("li", h("label", tick, h("span", title, h("small", facts.filter(Boolean).join(" · ")))));
}

const refreshHistory = pane(byId("history"), async () => {
  const { user } = view;
  if (!user) return h("p.soft.small", "Search by name or id. The history appears here.");
  const page = (offset) => get("history", { user, offset, k: HISTORY_PAGE });
  const [about, { history, total }, dismissed] = await Promise.all([get("user", { user }), page(0), dismissals(user, refreshBoth)]);
  const list = h("ul.history", history.map(historyRow));
  const more = action("Show earlier", async () => {
    list.append(...(await page(list.children.length)).history.map(historyRow));
    more.hidden = list.children.length >= total;
  });
  return [
    h("div.chips", Object.entries(about.attributes).map(([name, values]) => chip(`${spoken(name)}: ${values.join(", ")}`))),
    dismissed,
    h("div", h("h2", `History (${total.toLocaleString("en")})`),
      h("p.soft.small", total ? "Untick one to see what changes." : "Nothing yet, so the list rests on the profile and on what is popular.")),
    list,
    total > history.length && more,
  ];
});

const refreshBoth = () => Promise.all([refresh(), refreshHistory()]);

function pickCard(pick, asked, name, move) {
  const { accept, dismiss } = feedbackButtons({ user: asked.user, item: pick.item }, { user: name, item: pick.title }, refreshBoth);
  const moved = move && { enters: ["New", "good"], rises: [`Up from ${move.before}`, "good"], falls: [`Down from ${move.before}`, "bad"] }[move.shift];
  return card(pick, {
    chips: moved && chip(...moved),
    actions: mayWrite && [connectButton(pick) ?? accept, dismiss],
    more: () => [figures(pick, asked), byId("audience") && audienceLink(pick)],
  });
}

const audienceLink = ({ item }) =>
  h("div", h("button.quiet", { onclick: () => change({ tab: "audience", item }) }, `Other ${words.users} to offer this to →`));

const steer = steering();
const refresh = pane(byId("results"), async () => {
  const asked = { voice, ...query() };
  if (me.user && !ownUser) return empty("No history yet", "Your list appears once something is recorded about you.");
  if (!asked.user && !model.users) {
    return empty(`This data names no ${words.users}`, `Lists need a user column in the ${words.deals} or events. A request on the first page works without one.`);
  }
  if (!asked.user) steer.show([], asked);
  if (!asked.user) return empty("Whose list?", `Search the ${words.users}, or start with one of the most active.`, await starters("user"));
  const { without, ...whole } = { ...asked, explain: "detailed" };
  const answering = without ? post("what-if", { ...whole, changes: { without } }) : post("recommend", whole);
  const [answer, title] = await Promise.all([answering, titleOf("user", asked.user)]);
  const name = userName(asked.user, title);
  const [{ picks }, moves] = [answer.after ?? answer, answer.moves ?? []];
  const left = moves.filter((move) => move.shift === "leaves").map((move) => move.title);
  steer.show(picks, asked);
  return [
    listHead(`For ${name}`, picks.length > 0 && asked),
    without && h("p.notice", { role: "status" }, answer.text, left.length > 0 && ` No longer listed: ${left.join(", ")}.`),
    notes(answer.notes),
    picks.length
      ? h("ol.stack", picks.map((pick) => pickCard(pick, asked, name, moves.find((move) => move.item === pick.item))))
      : empty("Nothing to offer", "Reset the sliders, or tick more of the history."),
  ];
});

if (me.user) change({ user: ownUser }, true);
const offers = [["new", `New ${words.items}`], ["reorders", "Reorders"], ["both", "Both"]];
const reorders = hasSource("reorder") && !model.two_sided;
put(byId("who"), chooser("user", undefined, { without: null }));
put(byId("sliders"),
  reorders && choice("Offer", offers, () => view.offer ?? "new", (offer) => change({ offer })),
  steer);
byId("reset").addEventListener("click", () => change({ diversity: null, weights: null, without: null, offer: null }));
watch(unticked, (items) => byId("history").querySelectorAll("input").forEach((tick) => (tick.checked = !items.includes(tick.value))));
watchTab("list", () => view.user, refreshHistory);
watchTab("list", query, refresh);
startQuestions();
if (byId("audience")) startAudience();
