// Buttons that call the service, and the notices that say what came of it.

import { byId, h, put } from "./dom.js";

const TOAST_MS = 9000;
const DOUBLE_TAP_MS = 500;
const UNDOS_SHOWN = 3;

let fading;
export function toast(text) {
  put(byId("toast"), text);
  clearTimeout(fading);
  fading = setTimeout(() => put(byId("toast")), TOAST_MS);
}

let lastTap = -Infinity;

/** By the second click of a pair, the list may have moved another row's button under the pointer. */
function isRepeat(event) {
  if (event.pointerType !== "touch") return event.detail > 1;
  const since = event.timeStamp - lastTap;
  lastTap = event.timeStamp;
  return since < DOUBLE_TAP_MS;
}

/** A button that acts once, however it is pressed. What `work` returns, or its failure, is announced. */
export function action(label, work, style = "") {
  const button = h(`button${style}`, { type: "button" }, label);
  button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  button.addEventListener("click", async (event) => {
    if (isRepeat(event) || button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    put(byId("toast"));
    const said = await work().catch((error) => error.message);
    if (said) toast(said);
    button.ariaDisabled = "false";
  });
  return button;
}

/** Says what was recorded, with a button that calls `undo`. The last few stay until they are closed. */
export function offerUndo(said, undo) {
  const button = action("Undo", async () => {
    await undo();
    row.remove();
    return "Undone.";
  });
  Object.assign(button, { ariaKeyShortcuts: "Control+Z", title: "Ctrl+Z" });
  const row = h("p", h("span", said), button, h("button.quiet", { "aria-label": "Close this notice", onclick: () => row.remove() }, "×"));
  byId("recorded").prepend(row);
  byId("recorded").children[UNDOS_SHOWN]?.remove();
}

addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:not([type=range], [type=checkbox])");
  const undoing = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  if (undoing && !typing && !event.repeat) byId("recorded").querySelector("button")?.click();
});
