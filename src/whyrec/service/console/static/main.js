// Starts the page that the shell names.

import "./signing.js";
import { byId, put } from "./dom.js";
import { failure } from "./pane.js";
import { view, watch } from "./view.js";

if (byId("awaited")) {
  const asking = setInterval(async () => {
    const text = await fetch(location.href).then((response) => response.text(), () => clearInterval(asking));
    if (text && !text.includes('id="awaited"')) location.reload();
  }, 3000);
}

watch(() => view.user, (user) => {
  for (const link of document.querySelectorAll(".pages a")) link.search = user ? new URLSearchParams({ user }) : "";
});

const { page } = document.body.dataset;
if (["find", "account", "together", "data", "calls"].includes(page)) {
  import(`./${page}.js`).catch((error) => put(byId("main"), failure(error, () => location.reload())));
}
