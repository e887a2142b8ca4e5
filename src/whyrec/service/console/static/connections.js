// Asking a partner to connect, answering, and rating the outcome.

import { action } from "./action.js";
import { get, write } from "./api.js";
import { chip } from "./cards.js";
import { watchTab } from "./controls.js";
import { anyOne, byId, capital, day, h } from "./dom.js";
import { mayWrite, me, model, userName, words } from "./known.js";
import { empty, pane } from "./pane.js";
import { view } from "./view.js";

const PAGE = 12;
const requested = new Set();

export function connectButton({ item, title }) {
  if (!model.two_sided || !mayWrite) return null;
  const user = me.user ?? view.user;
  if (!user && !model.users) return null; // there is nobody to ask for
  const [key, done] = [JSON.stringify([user, item]), chip("Requested", "good")];
  const button = action("Request connection", async () => {
    if (!user) return `First say who asks: choose ${anyOne(words.user)} under “Asking for”.`;
    await write("connections", { user, item });
    requested.add(key);
    button.replaceWith(done);
    return `Asked ${title} to connect.`;
  });
  return requested.has(key) ? done : button;
}

function linkRow(link, refresh) {
  const [company, partner] = [userName(link.company, link.company_title), link.partner_title];
  const side = me.user && link.partner === me.partner ? "partner" : "company";
  const step = (verb, said, body) => async () => {
    await write(`connections/${link.id}/${verb}`, body?.());
    await refresh();
    return said;
  };
  const [min, max] = model.rating_scale ?? [1, 5];
  const rating = h("input", { type: "number", min, max, step: "any", value: max });
  const given = link[`${side}_rating`];
  return h("li.panel", h("div.spread",
    h("div", h("h2", `${company} → ${partner}`), h("p.soft.small", `Asked on ${day(link.requested)}`)),
    h("div.row",
      chip(capital(link.state), { accepted: "good", declined: "bad" }[link.state]),
      given != null && chip(`Rated ${given} of ${max}`),
      mayWrite && link.state === "requested" && (!me.user || side === "partner") && [
        action("Accept", step("accept", `Accepted ${company}.`), ".primary"),
        action("Decline", step("decline", `Declined ${company}.`)),
      ],
      mayWrite && ["accepted", "rated"].includes(link.state) && given == null && [
        h("label.row.small", `Rating, ${min} to ${max}`, rating),
        action("Rate", step("rate", "The rating is recorded.", () => ({ rating: rating.valueAsNumber }))),
      ])));
}

export function startConnections() {
  const pages = []; // where each page after the first starts
  const refresh = pane(byId("links"), async () => {
    const page = await get("console/connections", { k: PAGE, ...(pages.length && { before: pages.at(-1) }) });
    if (!page.connections.length && !pages.length) {
      return empty("No connections yet", "Request one from a result. Requests that wait for an answer appear here too.");
    }
    return [
      h("ol.stack", page.connections.map((link) => linkRow(link, refresh))),
      h("div.row",
        pages.length > 0 && h("button", { onclick: () => (pages.pop(), refresh()) }, "Newer"),
        page.next != null && h("button", { onclick: () => (pages.push(page.next), refresh()) }, "Older")),
    ];
  });
  watchTab("connections", () => null, refresh);
}
