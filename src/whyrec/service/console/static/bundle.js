// The best set of items: one for each chosen value of a field, or so many of any kind, within a budget.

import { post } from "./api.js";
import { card, chip, listHead } from "./cards.js";
import { choice, slider } from "./controls.js";
import { h, money, put, spoken } from "./dom.js";
import { amountField, valuesField } from "./fields.js";
import { figures } from "./figures.js";
import { model, voice, words } from "./known.js";
import { empty, notes } from "./pane.js";
import { change, view, watch } from "./view.js";

const kinds = model.fields.items.filter((field) => ["category", "list"].includes(field.kind));
const numbers = (pattern) => model.fields.items.filter(({ name, kind }) => kind === "number" && pattern.test(name));
const costs = [numbers(/price/i), numbers(/cost/i)].find((fields) => fields.length) ?? []; // beside a price, a cost is the seller's own
const chosen = (fields, name, usual) => [name, usual].map((one) => fields.find((field) => field.name === one)).find(Boolean) ?? fields[0];
const kind = () => chosen(kinds, view.field, "category");
const cost = () => chosen(costs, view.cost, "price");
const named = (fields) => fields.map(({ name }) => [name, spoken(name)]);

export function bundleSettings() {
  const holder = h("div");
  let values;
  if (kinds.length) {
    watch(() => kind().name, () => put(holder, (values = valuesField("items", kind(), (slots) => change({ slots })))));
    watch(() => [kind().name, view.slots], () => values.show(view.slots));
  }
  const budget = amountField("Budget", ([value]) => change({ budget: value && Number(value) }), "No limit");
  watch(() => view.budget, budget.show);
  const size = slider(`How many ${words.items}`, {
    min: 2, max: 10, step: 1, read: () => view.count ?? 3, write: (count) => change({ count }, true), say: String,
  });
  watch(() => Boolean(view.slots), (slotted) => (size.hidden = slotted));
  return [
    kinds.length > 0 && [choice("One for each", named(kinds), () => kind().name, (field) => change({ field, slots: null })), holder],
    size,
    costs.length ? budget : h("p.soft.small", `A budget needs a price column in the table of ${words.items}.`),
    costs.length > 1 && choice("Counted in", named(costs), () => cost().name, (name) => change({ cost: name })),
  ];
}

export async function bundle() {
  const { user, budget } = view;
  const slots = view.slots && kinds.length
    ? [view.slots].flat().map((value) => ({ name: value, where: { [kind().name]: value } }))
    : [{ count: view.count ?? 3 }];
  const asked = { user, voice, slots, budget: cost() && budget, cost: cost()?.name };
  const answer = await post("bundle", { ...asked, explain: "detailed" });
  if (!answer.picks.length) return [empty("No such bundle", answer.text), notes(answer.notes)];
  const part = (pick) =>
    card(pick, {
      chips: [view.slots && chip(pick.role, "accent"), pick.cost != null && chip(`Costs ${money(pick.cost)}`)],
      more: () => figures(pick, { user, voice }),
    });
  return [listHead(answer.text, asked, "bundle"), notes(answer.notes), h("ol.stack", answer.picks.map(part))];
}
