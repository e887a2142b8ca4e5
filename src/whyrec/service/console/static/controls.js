// Tabs, sliders, and fields of several values.

import { get } from "./api.js";
import { byId, h, put, spoken } from "./dom.js";
import { searchBox } from "./search.js";
import { change, view, watch } from "./view.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const names = tabs.map((tab) => tab.getAttribute("aria-controls"));
export const onTab = (name) => !tabs.length || name === (names.includes(view.tab) ? view.tab : names[0]);

tabs.forEach((tab, at) => {
  tab.addEventListener("click", () => change({ tab: at ? names[at] : null }));
  tab.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const next = tabs.at((at + step) % tabs.length);
    next.focus();
    next.click();
  });
  watch(() => onTab(names[at]), (on) => {
    tab.setAttribute("aria-selected", String(on));
    tab.tabIndex = on ? 0 : -1;
    byId(names[at]).hidden = !on;
  });
});

/** Refreshes a pane when its tab comes on show, and when what `select` returns changes there. */
export const watchTab = (name, select, refresh) => watch(() => onTab(name) && [select()], (on) => on && refresh());

export function slider(label, { min = 0, max = 1, step = 0.05, read, write, say }) {
  const input = h("input", { type: "range", min, max, step, "aria-label": label, oninput: () => write(Number(input.value)) });
  const output = h("span.soft.value", { "aria-hidden": "true" });
  watch(read, (value) => {
    input.value = value;
    input.setAttribute("aria-valuetext", say(value));
    put(output, say(value));
  });
  return h("label.slider", h("span", label), output, input);
}

/** `options` are pairs of a value and its label. */
export function choice(label, options, read, write) {
  const select = h("select", { "aria-label": label, onchange: () => write(select.value) },
    options.map(([value, text]) => h("option", { value }, text)));
  watch(read, (value) => (select.value = value));
  return h("label.field", label, select);
}

/**
 * The values of one field, as chips under a box that suggests the data's own. `show(values)` redraws them.
 * An `open` field takes what was typed as it is; any other prefers the nearest known value.
 */
export function valuesField(of, field, write, open = false) {
  const [label, chips, isNumber] = [spoken(field.name), h("div.chips"), field.kind === "number"];
  let values = [];
  const find = async (q) =>
    (await get("values", { of, field: field.name, q, k: 12 })).values
      .filter(({ value }) => !values.includes(value))
      .map(({ value, count }) => ({ id: value, title: value, hint: count?.toLocaleString("en") }));
  const entered = (text, found) => (!open && found[0]) || { id: text, title: text };
  const typed = h("input", { inputmode: isNumber && "decimal", placeholder: isNumber ? "An amount" : "Some words" });
  typed.addEventListener("change", () => write(typed.value.trim() ? [typed.value.trim()] : []));
  const plain = isNumber || field.kind === "text";
  const placeholder = field.values.length ? `e.g. ${field.values[0]}` : "Search…";
  const box = plain
    ? h("label.field", label, typed)
    : searchBox(label, find, ({ id }) => write([...new Set([...values, id])]), { placeholder, entered });
  const remove = (value) => () => {
    write(values.filter((other) => other !== value));
    box.input.focus();
  };
  box.append(chips);
  box.show = (given) => {
    values = [given ?? []].flat().map(String);
    if (!plain) box.input.placeholder = values.length ? "Add another…" : placeholder;
    if (plain) typed.value = values.join(" ");
    else put(chips, values.map((value) => h("button.chip", { type: "button", "aria-label": `Remove ${value}`, onclick: remove(value) }, `${value} ×`)));
  };
  return box;
}
