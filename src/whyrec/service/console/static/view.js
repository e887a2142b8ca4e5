// The state of a page, which lives in its URL: the API's query, and what else is on show.

const TEXTS = ["user", "item", "tab", "field", "cost"]; // other values are JSON
const NOT_QUERY = ["item", "tab", "field", "adding", "cost", "slots", "budget", "count", "balance", "min_size"];
const listeners = [];
const blank = (value) => value == null || value === "" || (typeof value === "object" && !Object.keys(value).length);
const filledIn = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => !blank(value)));

function parsed([name, text]) {
  try {
    return [name, TEXTS.includes(name) ? text : JSON.parse(text)];
  } catch {
    return [name, text];
  }
}

const read = () => filledIn(Object.fromEntries([...new URLSearchParams(location.search)].map(parsed)));
export let view = read();
export const query = () => Object.fromEntries(Object.entries(view).filter(([name]) => !NOT_QUERY.includes(name)));

let pending;
function write(method) {
  const pairs = Object.entries(view).map(([name, value]) => [name, TEXTS.includes(name) ? value : JSON.stringify(value)]);
  history[method](null, "", pairs.length ? `?${new URLSearchParams(pairs)}` : location.pathname);
}

/** A blank value removes its field. A `slight` change, such as a slider's, adds no step to the Back button. */
export function change(fields, slight = false) {
  clearTimeout(pending);
  view = filledIn({ ...view, ...fields });
  if (slight) pending = setTimeout(write, 150, "replaceState"); // browsers limit how often an address may change
  else write("pushState");
  listeners.forEach((listener) => listener());
}

/** Changes one entry of a field such as `needs`. */
export const changeIn = (field, name, value, slight) => change({ [field]: filledIn({ ...view[field], [name]: value }) }, slight);

export const replaceQuery = (fields) =>
  change({ ...Object.fromEntries(Object.keys(query()).map((name) => [name, null])), ...fields });

/** Calls `react` now, and again whenever what `select` returns has changed. */
export function watch(select, react) {
  let last = null;
  const listener = () => {
    const now = JSON.stringify(select());
    if (now === last) return;
    last = now;
    react(select());
  };
  listeners.push(listener);
  listener();
}

addEventListener("popstate", () => {
  clearTimeout(pending);
  view = read();
  listeners.forEach((listener) => listener());
});
