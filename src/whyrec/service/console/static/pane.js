// A part of a page that is loaded from the service, with its empty, loading and error states.

import { h, put } from "./dom.js";

const SPACING_MS = 50; // keeps a dragged slider within a bound key's rate

export const empty = (title, text, ...more) => h("div.state", h("h2", title), h("p", text), more);
export const notes = (texts) => texts.map((text) => h("p.notice.small", text));

export const failure = (error, retry) =>
  h("div.state", { role: "alert" }, h("h2", "That did not work"), h("p", error.message),
    h("button", { type: "button", onclick: () => retry() }, "Try again"));

/** Returns a function that refreshes the element. One load runs at a time; changes meanwhile make one more. */
export function pane(element, load) {
  let running = false;
  let stale = false;
  return async function refresh() {
    stale = true;
    if (running) return;
    running = true;
    element.setAttribute("aria-busy", "true");
    while (stale) {
      stale = false;
      const spaced = new Promise((resolve) => setTimeout(resolve, SPACING_MS));
      const content = await load().catch((error) => failure(error, refresh));
      const focused = element.contains(document.activeElement);
      put(element, content);
      if (focused) Object.assign(element, { tabIndex: -1 }).focus({ preventScroll: true });
      if (stale) await spaced;
    }
    element.setAttribute("aria-busy", "false");
    running = false;
  };
}
