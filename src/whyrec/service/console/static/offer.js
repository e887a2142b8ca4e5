// A partner's offer form: a known partner's, or that of one to add.

import { action, offerUndo } from "./action.js";
import { get, write } from "./api.js";
import { watchTab } from "./controls.js";
import { anyOne, byId, capital, h, put } from "./dom.js";
import { valuesField } from "./fields.js";
import { forgetTitle, mayWrite, me, model, words } from "./known.js";
import { empty, pane } from "./pane.js";
import { chooser, finder, starters } from "./search.js";
import { change, view } from "./view.js";

const FIELDS = model.fields.items.filter((field) => field.name !== "title");
const drafts = new Map(); // by item, forms that were typed in and not saved, so that a look elsewhere loses nothing

const cardOf = (item) => get("item", { item }).catch((error) => (error.status === 422 ? null : Promise.reject(error)));

async function save(card, title, attributes) {
  const { item } = card;
  const record = async (form) => {
    await write(me.user ? "forms" : "items", { item, ...form });
    forgetTitle("item", item);
    drafts.delete(item);
    await refresh();
  };
  await record({ title: title || null, attributes });
  // A model keeps a text only as its words, so the old one cannot be put back.
  if (FIELDS.some(({ name, kind }) => kind === "text" && name in attributes)) return "Saved. The form counts from the next request.";
  const before = Object.fromEntries(Object.keys(attributes).map((name) => [name, card.attributes[name] ?? []]));
  offerUndo(`Saved the form of ${title || card.title}. It counts from the next request.`, () => record({ title: card.title, attributes: before }));
}

async function add(id, title, attributes) {
  if (!title) return `Give the ${words.item} a name.`;
  const item = id || title;
  const bearers = (await Promise.all([item, title].map(finder("item")))).flat();
  const taken = bearers.find((one) => one.id.toLowerCase() === item.toLowerCase() || (!id && one.title.toLowerCase() === title.toLowerCase()));
  if (taken) return `${taken.title} is already here. Open its form, or give this one an id of its own.`;
  await write("items", { item, title, attributes });
  if (!(await cardOf(item))) await write("hidden", { item, hidden: false }); // it was added before, and that was undone
  forgetTitle("item", item);
  drafts.delete(null);
  change({ tab: "profile", item, adding: null });
  offerUndo(`Added ${title}. It counts from the next request.`, async () => {
    await write("hidden", { item });
    if (view.item === item) change({ item: null });
  });
}

/** Without an `item`, the card is that of a partner to add. */
function form(card) {
  const [changed, isNew] = [{}, card.item === null];
  const [title, id] = [h("input", { value: card.title, maxlength: 200 }), h("input", { maxlength: 200, placeholder: "By default, its name" })];
  const keep = () => drafts.set(card.item, panel);
  const fields = FIELDS.map((field) => {
    const box = valuesField("items", field, (values) => (box.show((changed[field.name] = values)), keep()), true);
    box.show(card.attributes[field.name]);
    return box;
  });
  const button = action(isNew ? `Add the ${words.item}` : "Save the form", async () => {
    await Promise.all(fields.map((box) => box.settle()));
    return isNew ? add(id.value.trim(), title.value.trim(), changed) : save(card, title.value.trim(), changed);
  }, ".primary");
  button.addEventListener("mousedown", (event) => event.preventDefault()); // leaving a field may add a chip, and move the button
  const panel = h("div.panel", { oninput: keep },
    h("h2", isNew ? `A new ${words.item}` : `What ${card.title} offers`),
    h("fieldset.fields", { disabled: !mayWrite }, h("label.field", "Name", title), isNew && h("label.field", "Id in your exports", id), fields),
    h("div.row", mayWrite ? button : h("p.soft", "Your key can read this form, but lacks the scope “write” to change it.")));
  return panel;
}

const refresh = pane(byId("form"), async () => {
  if (view.adding && !me.user) return drafts.get(null) ?? form({ item: null, title: "", attributes: {} });
  const item = me.user ? me.partner : view.item;
  if (me.user && !item) return empty("You have no offer form", `Your key is not that of ${anyOne(words.item)}. Ask whoever runs this service.`);
  if (!item) return empty(`Choose ${anyOne(words.item)}`, "Its form says what it offers.", await starters("item"));
  const first = { item, title: item, attributes: {} };
  return drafts.get(item) ?? form(me.user ? ((await cardOf(item)) ?? first) : await get("item", { item }));
});

export const addButton = () =>
  mayWrite && !me.user && h("button", { type: "button", onclick: () => change({ tab: "offer", item: null, adding: true }) }, `Add ${anyOne(words.item)}`);

export function startOffer() {
  put(byId("owner"), me.user ? h("p", me.partner ?? me.user) : chooser("item", capital(words.item), { adding: null }), addButton());
  watchTab("offer", () => [view.item, view.adding], refresh);
}
