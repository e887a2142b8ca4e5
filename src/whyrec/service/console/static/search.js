// A search box with suggestions, after the ARIA combobox pattern.

import { get } from "./api.js";
import { capital, h, put } from "./dom.js";
import { me, titleOf, words } from "./known.js";
import { change, view, watch } from "./view.js";

let made = 0;

/**
 * `find(text)` gives options as {id, title, hint}. Enter takes the marked option, or else `entered(text, options)`.
 * A box that `keeps` its choice shows its title; any other is emptied for the next.
 */
export function searchBox(label, find, choose, { placeholder = "Search…", keeps = false, entered = (_, all) => all[0] } = {}) {
  const id = `search-${made++}`;
  const list = h("ul", { id: `${id}-options`, role: "listbox", "aria-label": "Suggestions", tabindex: -1, hidden: true });
  const input = h("input", {
    id, placeholder, role: "combobox", autocomplete: "off", maxlength: 200,
    "aria-controls": list.id, "aria-expanded": "false", "aria-autocomplete": "list",
  });
  let [options, marked, turn, typing] = [[], -1, 0, null];

  function show(rows) {
    put(list, rows).hidden = !rows.length;
    input.setAttribute("aria-expanded", String(!list.hidden));
    input.removeAttribute("aria-activedescendant");
    marked = -1;
  }
  function close() {
    clearTimeout(typing);
    [options, turn] = [[], turn + 1];
    show([]);
  }
  function take(option) {
    close();
    input.value = keeps ? option.title : "";
    choose(option);
  }
  async function suggest(text) {
    const mine = ++turn;
    const found = await find(text).catch((error) => error);
    if (mine !== turn) return;
    options = found instanceof Error ? [] : found;
    const rows = options.map((option, at) =>
      h("li", { id: `${id}-${at}`, role: "option", onclick: () => take(option) }, h("span", option.title), h("small.soft", option.hint)));
    show(rows.length ? rows : [h("li.soft", { role: "presentation" }, found.message ?? "Nothing matches")]);
  }
  function mark(step) {
    list.children[marked]?.removeAttribute("aria-selected");
    marked = (Math.max(marked, step < 0 ? 0 : -1) + step + options.length) % options.length;
    list.children[marked].setAttribute("aria-selected", "true");
    list.children[marked].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[marked].id);
  }
  async function enter() {
    const text = input.value.trim();
    const option = options[marked] ?? (text && entered(text, await find(text).catch(() => [])));
    if (option) take(option);
    else suggest(text);
  }

  input.addEventListener("input", () => {
    clearTimeout(typing);
    marked = -1;
    typing = setTimeout(suggest, 90, input.value);
  });
  input.addEventListener("click", () => {
    input.select();
    suggest(keeps ? "" : input.value);
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the box would close before the click
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) options.length ? mark(step) : suggest(input.value);
    else if (event.key === "Enter") enter();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  return Object.assign(h("div.field", h("label", { for: id }, label), h("div.search", input, list)), { input });
}

/** `kind` is "user" or "item". */
export const finder = (kind) => async (q) =>
  (await get(`${kind}s`, { q, k: 8 }))[`${kind}s`].map((one) => ({
    id: one[kind], title: one.title, hint: one.title === one[kind] ? "" : one[kind],
  }));

/** A box for the view's `user` or `item`. A bound key has no other user to choose. */
export function chooser(kind, label = capital(words[kind]), also = {}) {
  const box = searchBox(label, finder(kind), ({ id }) => change({ [kind]: id, ...also }), { keeps: true });
  box.input.disabled = kind === "user" && me.user !== null;
  async function restore() {
    const id = view[kind];
    const title = id ? await titleOf(kind, id) : "";
    if (id === view[kind]) box.input.value = title;
  }
  // Text that was typed but never chosen must not pass for the choice.
  box.input.addEventListener("change", () => (box.input.value ? restore() : change({ [kind]: null, ...also })));
  watch(() => view[kind], restore);
  return box;
}

/** Buttons for a few users or items, to start from. */
export async function starters(kind) {
  const found = (await finder(kind)("")).slice(0, 5);
  return h("div.chips", found.map(({ id, title }) => h("button.chip", { onclick: () => change({ [kind]: id }) }, title)));
}
