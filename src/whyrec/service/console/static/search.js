// A search box with suggestions, after the ARIA combobox pattern.

import { get } from "./api.js";
import { capital, h, put } from "./dom.js";
import { me, titleOf, words } from "./known.js";
import { change, view, watch } from "./view.js";

let made = 0;

/** The one option that goes by this very text: its id, its title or one of its `names`. */
export function named(text, options) {
  const same = (name) => name.toLowerCase() === text.toLowerCase();
  const bearers = options.filter(({ id, title, names = [] }) => [id, title, ...names].some(same));
  return bearers.find(({ id }) => id === text) ?? (bearers.length === 1 ? bearers[0] : null);
}

/**
 * A labelled input whose text counts on Enter, and on leaving it. If `commit(text)` fails, the text stays, over the
 * failure's message. `settle()` does the same for a button that acts on the form, and fails with it.
 */
export function typedField(label, input, commit, ...beside) {
  input.id = `field-${made++}`;
  const fault = h("p.fault.small", { id: `${input.id}-fault`, role: "alert" });
  input.setAttribute("aria-describedby", fault.id);
  let [edited, settling] = [false, null];
  function blame(message) {
    put(fault, message);
    input.ariaInvalid = message ? "true" : null;
  }
  /** Puts a text in place of whatever was typed. */
  function set(text) {
    [input.value, edited] = [text, false];
    blame(null);
  }
  async function settle() {
    while (settling) await settling.catch(() => {});
    if (!edited) return;
    const text = input.value;
    edited = false;
    await (settling = commit(text.trim())).catch((error) => {
      edited = true;
      if (input.value === text) blame(error.message);
      throw new Error(`${label}: ${error.message}`);
    }).finally(() => (settling = null));
  }
  input.addEventListener("input", () => ((edited = true), blame(null)));
  input.addEventListener("blur", () => document.activeElement !== input && settle().catch(() => {}));
  const box = h("div.field", h("label", { for: input.id }, label), h("div.search", input, fault, beside));
  box.addEventListener("keydown", (event) => event.target === input && event.key === "Enter" && settle().catch(() => {}));
  return Object.assign(box, { input, set, settle, isEdited: () => edited });
}

/**
 * `find(text)` gives options as {id, title, hint, names}. Typed text is taken for `entered(text, options)`, and never
 * for a mere suggestion. A box that `keeps` its choice shows its title, and is `cleared()`; any other is emptied for the next.
 */
export function searchBox(label, noun, find, choose, { placeholder = "Search…", keeps = false, entered = named, cleared } = {}) {
  const list = h("ul", { id: `options-${made}`, role: "listbox", "aria-label": "Suggestions", tabindex: -1, hidden: true });
  const input = h("input", {
    placeholder, role: "combobox", autocomplete: "off", maxlength: 200,
    "aria-controls": list.id, "aria-expanded": "false", "aria-autocomplete": "list",
  });
  const box = typedField(label, input, commit, list);
  let [options, marked, turn, typing] = [[], -1, 0, null];

  function show(found, none) {
    options = found;
    const rows = options.map((option, at) =>
      h("li", { id: `${list.id}-${at}`, role: "option", onclick: () => take(option) }, h("span", option.title), h("small.soft", option.hint)));
    put(list, rows.length ? rows : none && h("li.soft", { role: "option", "aria-disabled": "true" }, none)).hidden = !list.firstChild;
    input.setAttribute("aria-expanded", String(!list.hidden));
    input.removeAttribute("aria-activedescendant");
    marked = -1;
  }
  function close() {
    clearTimeout(typing);
    turn += 1;
    show([]);
  }
  function take(option) {
    close();
    box.set(keeps ? option.title : "");
    choose(option);
  }
  async function suggest(text) {
    const mine = ++turn;
    const found = await find(text).catch((error) => error);
    if (mine === turn) found instanceof Error ? show([], found.message) : show(found, "Nothing matches");
  }
  function mark(step) {
    list.children[marked]?.removeAttribute("aria-selected");
    marked = (Math.max(marked, step < 0 ? 0 : -1) + step + options.length) % options.length;
    list.children[marked].setAttribute("aria-selected", "true");
    list.children[marked].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", list.children[marked].id);
  }
  async function commit(text) {
    close();
    if (!text) return cleared?.();
    const found = await find(text);
    const option = entered(text, found);
    if (option) return box.isEdited() ? choose(option) : take(option); // the next value may be half typed by now
    const offered = found.length || keeps ? found : await find("");
    if (document.activeElement === input) show(offered);
    const lack = found.some(({ title }) => title === text) ? `Several go by “${text}”.` : `There is no such ${noun}: “${text}”.`;
    throw new Error(`${lack} ${offered.length ? "Choose from the suggestions." : "Check the spelling."}`);
  }

  input.addEventListener("input", () => {
    clearTimeout(typing);
    marked = -1;
    typing = setTimeout(suggest, 90, input.value);
  });
  input.addEventListener("click", () => {
    if (!box.isEdited()) input.select();
    suggest(box.isEdited() ? input.value : "");
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the box would close before the click
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) options.length ? mark(step) : suggest(box.isEdited() ? input.value : "");
    else if (event.key === "Enter" && options[marked]) take(options[marked]);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  return box;
}

/** `kind` is "user" or "item". */
export const finder = (kind) => async (q) =>
  (await get(`${kind}s`, { q, k: 8 }))[`${kind}s`].map((one) => ({
    id: one[kind], title: one.title, hint: one.title === one[kind] ? "" : one[kind],
  }));

/** A box for the view's `user` or `item`. A bound key has no other user to choose. */
export function chooser(kind, label = capital(words[kind]), also = {}) {
  const choose = (id) => change({ [kind]: id, ...also });
  const box = searchBox(label, words[kind], finder(kind), ({ id }) => choose(id), { keeps: true, cleared: () => choose(null) });
  box.input.disabled = kind === "user" && me.user !== null;
  watch(() => view[kind], async (id) => {
    const before = box.input.value;
    const title = id ? await titleOf(kind, id) : "";
    if (id === view[kind] && box.input.value === before) box.set(title);
  });
  return box;
}

/** Buttons for a few users or items, to start from. */
export async function starters(kind) {
  const found = (await finder(kind)("")).slice(0, 5);
  return h("div.chips", found.map(({ id, title }) => h("button.chip", { onclick: () => change({ [kind]: id }) }, title)));
}
