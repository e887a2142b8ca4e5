// A form's field for one of the data's own. Each has `show(values)` to redraw it, and calls `write(values)`.

import { get } from "./api.js";
import { h, put, spoken } from "./dom.js";
import { named, searchBox, typedField } from "./search.js";

const listOf = (given) => [given ?? []].flat().map(String);

/** It takes amounts as people write them: 250k, $1.5m, 12,000. */
export function amountField(label, write, placeholder) {
  const box = typedField(label, h("input", { placeholder, autocomplete: "off", maxlength: 60 }), async (text) => {
    const values = text ? [String((await get("console/amount", { text })).amount)] : [];
    if (!box.isEdited()) box.show(values);
    write(values);
  });
  const grouped = (value) => (Number.isNaN(Number(value)) ? value : Number(value).toLocaleString("en", { maximumFractionDigits: 9 }));
  box.show = (given) => box.set(listOf(given).map(grouped).join(" "));
  return box;
}

function textField(label, write) {
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault(); // it ends the text, not a line
  const box = typedField(label, h("textarea", { placeholder: "Some words", maxlength: 2000, onkeydown }), async (text) => write(text ? [text] : []));
  box.show = (given) => box.set(listOf(given).join(" "));
  return box;
}

/** Chips, under a box that suggests the data's values. An `open` field describes one row, so it takes new values too. */
function chipsField(of, field, write, open) {
  const [label, chips, single] = [spoken(field.name), h("div.chips"), open && field.kind === "category"];
  let values = [];
  const find = async (q) =>
    (await get("console/values", { of, field: field.name, q, k: 12 })).values.map(({ value, count, names }) => ({
      id: value, title: value, names, hint: [value === value.toUpperCase() && names[0], count?.toLocaleString("en")].filter(Boolean).join(" · "),
    }));
  const entered = (text, found) => named(text, found) ?? (open ? { id: text, title: text } : found.length === 1 && found[0]);
  const placeholder = field.values.length ? `e.g. ${field.values[0]}` : "Search…";
  const add = ({ id }) => write(single ? [id] : [...new Set([...values, id])]);
  const box = searchBox(label, label.toLowerCase(), find, add, { placeholder, entered });
  const remove = (value) => () => {
    write(values.filter((other) => other !== value));
    box.input.focus();
  };
  box.append(chips);
  box.show = (given) => {
    values = listOf(given);
    box.input.placeholder = !values.length ? placeholder : single ? "Change it…" : "Add another…";
    put(chips, values.map((value) => h("button.chip", { type: "button", "aria-label": `Remove ${value}`, onclick: remove(value) }, `${value} ×`)));
  };
  return box;
}

export function valuesField(of, field, write, open = false) {
  if (field.kind === "number") return amountField(spoken(field.name), write, "A number");
  return field.kind === "text" ? textField(spoken(field.name), write) : chipsField(of, field, write, open);
}
