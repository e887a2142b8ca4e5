// What the pages know of the model and the caller.

import { get } from "./api.js";
import { capital } from "./dom.js";

export const [model, me] = await Promise.all([get("model"), get("me")]);
export const { words } = model;
export const mayWrite = me.scopes.includes("write");
export const voice = me.user ? "you" : "they"; // a seller reads of the customer
export const hasSource = (name) => name in model.weights.history;

// A key may be bound to a company that the model has yet to hear of. That one asks as a newcomer.
export const ownUser = me.user && (await get("users")).total ? me.user : null;

/** A bare number reads badly as a name. */
export const userName = (id, title) => (title === id && /^\d+$/.test(id) ? `${capital(words.user)} ${id}` : title);

const titles = new Map();

/** `kind` is "user" or "item". The id stands in for a title that this key may not read. */
export function titleOf(kind, id) {
  if (kind === "user" && me.user && id !== me.user) return id;
  const key = `${kind} ${id}`;
  if (!titles.has(key)) titles.set(key, get(kind, { [kind]: id }).then((card) => card.title, () => (titles.delete(key), id)));
  return titles.get(key);
}

export const forgetTitle = (kind, id) => titles.delete(`${kind} ${id}`);
