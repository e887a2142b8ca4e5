// Starts the page that the shell names.

import { call } from "./api.js";
import { byId, put, toast } from "./dom.js";
import { failure } from "./pane.js";
import { view, watch } from "./view.js";

byId("sign-out")?.addEventListener("click", () =>
  call("DELETE", "console/session").then(() => location.reload(), (error) => toast(error.message)),
);

if (byId("key")) Object.assign(byId("key"), { disabled: false }).focus(); // only now can the form be sent
byId("sign-in")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await call("POST", "console/session", null, { Authorization: `Bearer ${byId("key").value.trim()}` });
    location.reload();
  } catch (error) {
    put(byId("fault"), error.status === 401 ? "This key is unknown or revoked. Check it, or ask for another." : error.message);
  }
});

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
if (["find", "account", "together"].includes(page)) {
  import(`./${page}.js`).catch((error) => put(byId("main"), failure(error, () => location.reload())));
}
