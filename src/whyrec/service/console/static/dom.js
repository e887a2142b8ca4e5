// Elements are only ever built here, from nodes and text, so that data cannot become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replaces the children. Arrays are flattened, and false, null and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return element;
}

/** `h("p.soft", {title: "…"}, "text")`. The attributes may be left out, and a function among them is a listener. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return filled(document.createElement(name), { class: classes.join(" ") || null, ...attributes }, rest);
}

export const svg = (name, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

export const byId = (id) => document.getElementById(id);
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
export const signed = (value) => `${value <= -0.005 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
export const amount = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 2 : 0 });
export const money = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 }).format;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const anyOne = (noun) => `${/^([aeio]|u(?!s|ni))/i.test(noun) ? "an" : "a"} ${noun}`;
export const spoken = (name) => capital(name.replaceAll("_", " "));
export const day = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
