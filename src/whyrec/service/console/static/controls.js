// Tabs, sliders and choices.

import { byId, h, put } from "./dom.js";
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
    if (!on && byId(names[at]).contains(document.activeElement)) tabs.find((_, other) => onTab(names[other])).focus();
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
