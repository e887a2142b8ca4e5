// Find a partner: the request form and its results.

import { post } from "./api.js";
import { card, chip, listHead } from "./cards.js";
import { startChat } from "./chat.js";
import { connectButton, startConnections } from "./connections.js";
import { watchTab } from "./controls.js";
import { anyOne, byId, h, percent, put, spoken, svg } from "./dom.js";
import { valuesField } from "./fields.js";
import { me, model, ownUser, titleOf, words } from "./known.js";
import { startOffer } from "./offer.js";
import { empty, notes, pane } from "./pane.js";
import { pasteBox } from "./paste.js";
import { openProfile, startProfile } from "./profile.js";
import { chooser } from "./search.js";
import { steering } from "./steering.js";
import { change, changeIn, query, replaceQuery, view, watch } from "./view.js";

const SHOWN_BY_THE_FORM = ["user", "needs", "weights", "diversity", "explain"];
const LABELS = { k: "At most", rank_by: "Ranked by", min_score: "Lowest score" };
const needs = model.needs.map((name) =>
  ["deals", "items"].flatMap((of) => model.fields[of].map((field) => ({ of, field }))).find(({ field }) => field.name === name));
const usual = needs.filter(({ of, field }) => of === needs[0].of && field.kind !== "number" && field.values.length);
const example = [...new Set([usual.at(-1), usual[0]])].filter(Boolean).map(({ field }) => [field.name, [field.values[0]]]);

function needField({ of, field }) {
  const box = valuesField(of, field, (values) => changeIn("needs", field.name, values));
  watch(() => view.needs?.[field.name], box.show);
  return box;
}

/** What the conversation or a link has set beyond the form's fields, so that nothing acts unseen. */
function otherTerms() {
  const box = h("div.chips");
  const term = (text, fields) => h("button.chip.plain", { "aria-label": `Remove ${text}`, onclick: () => change(fields) }, `${text} ×`);
  const flat = (value) =>
    Array.isArray(value) ? value.map(flat).join(", ")
    : value?.constructor === Object ? Object.entries(value).map(([name, own]) => `${name} ${flat(own)}`).join(", ")
    : String(value);
  const others = () => Object.entries(query()).filter(([name]) => !SHOWN_BY_THE_FORM.includes(name));
  watch(others, async (terms) => {
    const excluded = [view.exclude ?? []].flat();
    const titles = await Promise.all(excluded.map((id) => titleOf("item", id)));
    if (JSON.stringify(terms) !== JSON.stringify(others())) return;
    put(box,
      excluded.map((id, at) => term(`Not ${titles[at]}`, { exclude: excluded.filter((other) => other !== id) })),
      terms.filter(([name]) => name !== "exclude").map(([name, value]) => term(`${LABELS[name] ?? spoken(name)}: ${flat(value)}`, { [name]: null })));
  });
  return box;
}

const overlap = ([name, share]) =>
  h("div", h("div.spread", h("span", spoken(name.slice("overlap:".length))), h("span", percent(share))),
    svg("svg", { class: "gauge", "aria-hidden": "true" }, svg("rect", { width: `${100 * share}%`, height: "100%", rx: 3 })));

function partnerCard(pick) {
  const line = (source) => pick.why.parts.find((part) => part.kind === "source" && part.ref === source);
  const { match, win_chance: chance } = pick.why.facts ?? {};
  const { lift, deals } = line("performance")?.facts ?? {};
  const overlaps = Object.entries(line("profile_match")?.facts ?? {}).filter(([name]) => name.startsWith("overlap:"));
  const wanted = line("reciprocal");
  return card(pick, {
    chips: [
      match != null && chip(`${percent(match)} match`, "accent"),
      chance != null && chip(`${percent(chance)} chance to win`, "accent"),
      Math.abs(lift) >= 0.01 && chip(`Chance ${percent(Math.abs(lift))} ${lift < 0 ? "below" : "above"} usual for such ${words.deals}`, lift < 0 ? "bad" : "good"),
      deals != null && chip(`${deals.toLocaleString("en")} past ${deals === 1 ? words.deal : words.deals}`),
    ],
    body: [
      overlaps.length > 0 && h("div.overlaps", overlaps.map(overlap)),
      overlaps.length > 0 && match < 0.995 && overlaps.every(([, share]) => share === 1) &&
        h("p.soft.small", "The match is lower than these because its form lists other things too."),
      wanted && !pick.reasons.some((entry) => entry.kind === "interest") && h("p.wanted", `${wanted.text}.`),
    ],
    actions: connectButton(pick),
    open: model.two_sided && openProfile(pick.item),
  });
}

const steer = steering();
const refresh = pane(byId("results"), async () => {
  const asked = query();
  if (!Object.keys(asked).some((name) => !["k", "explain"].includes(name))) {
    steer.show([], asked);
    const offer = h("button.primary", { onclick: () => change({ needs: Object.fromEntries(example) }) }, "Try an example");
    return empty("What do you need?", needs.length ? `${model.two_sided ? `Paste ${anyOne(words.deal)}, fill` : "Fill"} in any field of the request, or describe it in the conversation.` : `Choose ${anyOne(words.user)}, or use the conversation.`, example.length > 0 && offer);
  }
  const result = await post("recommend", { ...asked, explain: "detailed" });
  steer.show(result.picks, asked);
  return [
    result.picks.length > 0 && listHead(asked.needs || asked.where ? `Best ${words.items} for this request` : `Suggested ${words.items}, before any need is stated`, asked),
    notes(result.notes),
    result.picks.length ? h("ol.stack", result.picks.map(partnerCard)) : empty(`No ${words.items} fit`, "Take a condition out of the request."),
    result.newcomers && [h("h2", "New, worth a look"), h("ol.stack", result.newcomers.map(partnerCard))],
  ];
});

if (me.user) change({ user: ownUser }, true);
const [paste, fields] = [pasteBox(), needs.map(needField)];
put(byId("request"), model.two_sided && paste, model.users > 0 && chooser("user", "Asking for"), fields, otherTerms(), h("div", { id: "sliders" }, steer));
byId("clear").addEventListener("click", async () => {
  await Promise.allSettled(fields.map((box) => box.settle())); // or a value still on its way would come back
  paste.clear();
  fields.forEach((box) => box.set(""));
  replaceQuery({ user: ownUser });
});
watchTab("search", query, refresh);
startChat(example.map(([, [value]]) => value).join(" and "));
if (model.two_sided) startProfile(), startConnections(), startOffer();
