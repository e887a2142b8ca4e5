// Starts the page that the shell names.

import "./signing.js";
import { toast } from "./action.js";
import { send, SILENT } from "./api.js";
import { byId, put } from "./dom.js";
import { failure } from "./pane.js";
import { view, watch } from "./view.js";

if (byId("awaited")) {
  setInterval(async () => {
    const text = await fetch(location.href).then((response) => response.text(), () => toast(SILENT));
    if (text && !text.includes('id="awaited"')) location.reload();
  }, 3000);
}

// A link is followed once the service has answered. Otherwise the browser's own error would replace what was typed.
for (const link of document.querySelectorAll(".top a")) {
  link.addEventListener("click", async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    const fault = await send("GET", "console/session").catch((error) => error);
    if (fault.message === SILENT) toast(SILENT);
    else location.assign(link.href);
  });
}

watch(() => view.user, (user) => {
  for (const link of document.querySelectorAll(".pages a")) link.search = user ? new URLSearchParams({ user }) : "";
});

const { page } = document.body.dataset;
if (["find", "account", "together", "data", "calls"].includes(page)) {
  import(`./${page}.js`).catch((error) => put(byId("main"), failure(error, () => location.reload())));
}
