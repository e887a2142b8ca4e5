// Signing in, on its own page or over one whose session has ended, and signing out.

import { toast } from "./action.js";
import { resume, send } from "./api.js";
import { byId, put } from "./dom.js";

const [key, dialog] = [byId("key"), byId("expired")];
const REFUSALS = {
  401: "This key is unknown or revoked. Check it, or ask for another.",
  403: "This key lacks the scope “read”, which the console needs to show anything. Ask for a key that has it.",
};

key.disabled = false; // only now can the form be sent
if (!dialog) key.focus();

byId("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await send("POST", "console/session", null, { Authorization: `Bearer ${key.value.trim()}` });
    if (!dialog) return location.reload();
    await resume();
    key.value = "";
    put(byId("fault"));
    dialog.close("signed in");
  } catch (error) {
    put(byId("fault"), REFUSALS[error.status] ?? error.message);
  }
});

byId("sign-out")?.addEventListener("click", async () => {
  try {
    await resume();
    await send("DELETE", "console/session");
  } catch (error) {
    if (error.status !== 401) return toast(error.message);
  }
  location.reload();
});
