// Accepting and dismissing a pick, each with its way back.

import { action, offerUndo } from "./action.js";
import { call, get, write } from "./api.js";
import { h } from "./dom.js";
import { mayWrite } from "./known.js";

const undismiss = (pair) => write("dismissals", { ...pair, dismissed: false });

/** `pair` has the ids of a user and an item, and `names` their titles. `refresh` redraws what a record changes. */
export function feedbackButtons(pair, names, refresh) {
  const button = (label, style, title, path, said, undo) =>
    Object.assign(action(label, async () => {
      const { number } = await write(path, pair);
      offerUndo(said, () => undo(number).then(refresh));
      await refresh();
    }, style), { title });
  return {
    accept: button("Accept", "", "Record that it was taken", "events", `${names.item} is now in the history of ${names.user}.`,
      (number) => call("DELETE", `events/${number}`)),
    dismiss: button("Dismiss", ".quiet", "Do not offer it again", "dismissals", `${names.item} will not be offered to ${names.user} again.`,
      () => undismiss(pair)),
  };
}

let unfolded = false;

/** What was dismissed for a user, whenever and by whomever. */
export async function dismissals(user, refresh) {
  const { items } = await get("console/dismissals", { user });
  const restore = ({ item, title }) => action("Offer again", async () => {
    await undismiss({ user, item });
    await refresh();
    return `${title} may be offered again.`;
  }, ".quiet");
  return items.length > 0 && h("details.dismissed", { open: unfolded, ontoggle: (event) => (unfolded = event.target.open) },
    h("summary", `Dismissed (${items.length})`),
    h("ul", items.map((one) => h("li.spread", h("span", one.title), mayWrite && restore(one)))));
}
