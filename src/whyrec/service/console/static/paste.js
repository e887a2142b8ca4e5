// A pasted deal fills in the request, where what was understood can be corrected.

import { action } from "./action.js";
import { post } from "./api.js";
import { anyOne, h, put } from "./dom.js";
import { ownUser, words } from "./known.js";
import { replaceQuery, view } from "./view.js";

export function pasteBox() {
  const text = h("textarea", { rows: 4, placeholder: "An e-mail, a tender or a few words" });
  const understood = h("div.stack.small", { id: "understood", role: "status" });
  let named; // by the last text, whose buyer is not the next one's
  const read = action("Fill in the request", async () => {
    if (!text.value.trim()) return `First paste ${anyOne(words.deal)}.`;
    const { query, notes } = await post("console/reading", { text: text.value });
    const isRead = Object.keys(query).length > 0;
    if (isRead) {
      replaceQuery({ user: ownUser ?? (view.user === named ? null : view.user), ...query });
      named = query.user;
    }
    put(understood, notes.map((note) => h("p", note)), isRead && h("p.soft", "Correct anything below."));
  });
  text.addEventListener("paste", () => setTimeout(() => read.click()));
  const clear = () => ((text.value = ""), put(understood));
  return Object.assign(h("div.stack.paste", h("label.field", `Paste ${anyOne(words.deal)}`, text), read, understood), { clear });
}
