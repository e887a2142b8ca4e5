// A partner's own offer form.

import { action } from "./action.js";
import { get, write } from "./api.js";
import { valuesField, watchTab } from "./controls.js";
import { byId, h, put } from "./dom.js";
import { mayWrite, me, model, words } from "./known.js";
import { empty, pane } from "./pane.js";
import { chooser, starters } from "./search.js";
import { view } from "./view.js";

async function form() {
  const item = me.user ? me.partner : view.item;
  if (me.user && !item) return empty("You have no offer form", `Your key is not that of a ${words.item}. Ask whoever runs this service.`);
  if (!item) return empty(`Choose a ${words.item}`, "Its form says what it offers.", await starters("item"));
  const card = await get("item", { item }).catch((error) => {
    if (me.user && error.status === 422) return { item, title: item, attributes: {} }; // its first form
    throw error;
  });
  const changed = {};
  const title = h("input", { value: card.title, maxlength: 200 });
  const fields = model.fields.items.filter((field) => field.name !== "title").map((field) => {
    const box = valuesField("items", field, (values) => box.show((changed[field.name] = values)), true);
    box.show(card.attributes[field.name]);
    return box;
  });
  const save = async () => {
    await write("forms", { item: card.item, title: title.value.trim() || null, attributes: changed });
    return "Saved. The form counts from the next request.";
  };
  return h("div.panel", h("h2", `What ${card.title} offers`), h("div.fields", h("label.field", "Name", title), fields),
    h("div.row", mayWrite ? action("Save the form", save, ".primary") : h("p.soft", "Your key can read this form, but not change it.")));
}

export function startOffer() {
  put(byId("owner"), me.user ? h("p", me.partner ?? me.user) : chooser("item"));
  watchTab("offer", () => view.item, pane(byId("form"), form));
}
