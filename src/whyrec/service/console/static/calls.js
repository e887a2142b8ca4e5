// Calls: an owner's accounts to ring, what to pitch to each, and how it went.

import { action, offerUndo } from "./action.js";
import { download, get, post, write } from "./api.js";
import { openBrief } from "./brief.js";
import { choice, watchTab } from "./controls.js";
import { amount, byId, capital, day, h, put, spoken } from "./dom.js";
import { startEffect } from "./effect.js";
import { mayWrite, model, userName, words } from "./known.js";
import { empty, pane } from "./pane.js";
import { pitchText, PURPOSES } from "./pitch.js";
import { change, view, watch } from "./view.js";

const PITCHES = Math.min(3, model.limits.k);
const CONSIDERED = 10; // accounts for each place on the list
const OUTCOMES = ["ordered", "interested", "declined"];
const NOBODY = "-"; // as the field: the list is not split
const { owner: ownerField, priced, timed, days } = byId("choices").dataset;
const fields = model.fields.users.filter(({ kind }) => kind === "category");
const field = () => (view.field === NOBODY ? null : fields.find(({ name }) => name === (view.field ?? ownerField)));
const count = () => Number(view.count ?? 20);

function request() {
  const by = field()?.name;
  const owner = by && view.owner != null ? String(view.owner) : undefined;
  return { k: PITCHES, worth: priced != null, purpose: view.purpose, among: CONSIDERED * count(), by, owner };
}

/** Buttons of which one at most is down. Pressing that one again takes it back. */
function outcomeButtons(about, name, choices, standing, changed) {
  async function record(outcome) {
    await write("calls/outcomes", { ...about, outcome });
    standing = outcome;
    show();
    changed(outcome);
  }
  const buttons = choices.map((outcome) => action(capital(outcome), async () => {
    const [before, now] = [standing, standing === outcome ? null : outcome];
    await record(now);
    offerUndo(`${name}: ${now ?? "no outcome"}.`, () => record(before));
  }));
  const show = () => buttons.forEach((button, at) => (button.ariaPressed = String(choices[at] === standing)));
  show();
  return h("div.row.outcomes", { role: "group", "aria-label": `Outcome for ${name}` }, buttons);
}

function accountCard(rows, at, by, made, tally) {
  const [first] = rows;
  const name = userName(first.user, first.name ?? first.user);
  const said = new Map(rows.map((row) => [row.outcome === "no answer" ? null : row.item, row.outcome]));
  for (const call of made) { // under another purpose, about other items
    if (call.user === String(first.user) && call.data_until === first.data_until && !said.has(call.item)) said.set(call.item, call.outcome);
  }
  const buttons = (item, label, choices) =>
    mayWrite && outcomeButtons({ user: first.user, item, data_until: first.data_until }, label, choices, said.get(item) ?? null, (outcome) => {
      said.set(item, outcome);
      mark();
      tally();
    });
  const worth = first.account_margin ?? first.account_value;
  const card = h("article.panel.call", { "aria-label": name },
    h("div.spread",
      h("div",
        h("h3", h("span.rank", at + 1), h("span.title", name)),
        h("p.soft.small", [by && first[by], worth != null && `Expected ${first.account_margin == null ? "value" : "margin"} ${amount(worth)}`].filter(Boolean).join(" · "))),
      h("div.row", timed != null && h("button", { type: "button", onclick: () => openBrief(first.user, name) }, "Brief"), buttons(null, name, ["no answer"]))),
    h("ul", rows.map((row) => h("li.pitch", pitchText(row),
      buttons(row.item, `${name}, ${row.title}`, OUTCOMES) || (row.outcome && h("span.chip.plain", capital(row.outcome)))))));
  const mark = () => card.classList.toggle("called", [...said.values()].some(Boolean));
  mark();
  return h("li", card);
}

const refresh = pane(byId("calls"), async () => {
  const asked = request();
  const { rows, notes, by } = await post("calls", { ...asked, top: count() });
  const { outcomes } = await get("calls/outcomes", { k: model.limits.k });
  if (!rows.length) return empty("Nobody to call", `No ${words.user} here has a call of this kind. Choose another purpose.`);
  const accounts = [...Map.groupBy(rows, (row) => row.user).values()];
  const size = ([first]) => first.account_margin ?? first.account_value ?? 0;
  const progress = h("p.soft", { role: "status" });
  const tally = () => put(progress, `${list.querySelectorAll(".called").length} of ${accounts.length} called.`);
  const list = h("ol.stack", accounts.sort((a, b) => size(b) - size(a)).map((own, at) => accountCard(own, at, by, outcomes, tally)));
  tally();
  const workbook = (label, size) => action(label, () => download("calls", { ...asked, ...size, format: "xlsx" }));
  return [
    h("div.spread",
      h("div", h("h2", `Calls${asked.owner ? ` for ${asked.owner}` : ""}${rows[0].data_until ? `, from orders up to ${day(rows[0].data_until)}` : ""}`), progress),
      h("div.row.wrapping", workbook("Download for Excel", { top: count() }),
        by && !asked.owner && workbook(`Download ${count()} for each ${spoken(by).toLowerCase()}`, { top_each: count() }))),
    list,
    rows[0].chance != null && h("p.soft.small", `A chance is of an order within ${days} days, with or without a call. An account’s expected value adds up each chance times its suggested order.`),
    notes.map((note) => h("p.soft.small", note)),
  ];
});

const [owners, meaning] = [h("div"), h("p.soft.small")];
put(byId("choices"),
  fields.length > 0 && choice("Split the lists by", [[NOBODY, "Nothing: one list"], ...fields.map(({ name }) => [name, spoken(name)])],
    () => field()?.name ?? NOBODY, (name) => change({ field: name, owner: null })),
  owners,
  !("reorder" in model.unfitted) && choice("Purpose", [["", "All worth a call"], ...Object.keys(PURPOSES).map((name) => [name, capital(name)])],
    () => view.purpose ?? "", (purpose) => change({ purpose })),
  meaning,
  choice("Accounts", [10, 20, 50, 100].map((own) => [own, own]), count, (own) => change({ count: Number(own) })));
watch(() => view.purpose, (purpose) => put(meaning, PURPOSES[purpose]));

watch(field, async (own) => {
  const values = own && own.total > own.values.length
    ? await get("values", { of: "users", field: own.name, k: model.limits.k }).then((found) => found.values.map(({ value }) => value), () => own.values)
    : own?.values;
  owners.hidden = !own;
  put(owners, own && choice("Whose list", [["", "Everyone’s"], ...values.toSorted().map((value) => [value, value])],
    () => view.owner ?? "", (owner) => change({ owner })));
});

watchTab("list", () => [request(), count()], refresh);
startEffect();
