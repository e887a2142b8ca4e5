// One row of a call list, in words.

import { amount, capital, h, percent } from "./dom.js";

export const PURPOSES = {
  "win back": "They used to buy it, and have gone quiet.",
  overdue: "They order it regularly, and it is late.",
  "cross-sell": "They have never bought it, and may well.",
  due: "It is about the usual time to order it again, call or no call.",
};
const TONES = { "win back": ".bad", "cross-sell": ".good", due: ".plain" };
const money = (value) => value.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 });

export function pitchText({ purpose, title, reason, quantity, price, chance }) {
  const order = quantity != null ? `Suggest ${amount(quantity)}${price != null ? ` at ${money(price)}` : ""}` : price != null && `Price ${money(price)}`;
  return h("div",
    h("p", h(`span.chip${TONES[purpose] ?? ""}`, { title: PURPOSES[purpose] }, capital(purpose)), " ", h("b", title)),
    reason && h("p.reason", reason.endsWith(".") ? reason : `${reason}.`),
    h("p.soft.small", [order, chance != null && `${percent(chance)} chance`].filter(Boolean).join(" · ")));
}
