// One account's brief, over the call list: how it stands, its months, what it buys, and earlier calls.

import { action } from "./action.js";
import { download, get, post } from "./api.js";
import { amount, byId, capital, day, h, percent, put, svg } from "./dom.js";
import { titleOf } from "./known.js";
import { pane } from "./pane.js";

const TONES = { lapsed: "bad", slipping: "bad", growing: "good", new: "good" };
const short = new Intl.NumberFormat("en", { notation: "compact" }).format;
const trend = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero" }).format;
const tile = (value, say, label) => value != null && h("div.panel", h("b", say(value)), label);

/** The labels are text beside the bars, so they keep their size on a phone, where the months wrap. */
function monthsChart(months) {
  const most = Math.max(...months.map((month) => month.amount)) || 1;
  return h("ol.months", months.map((month) => {
    const share = Math.max((100 * month.amount) / most, 0);
    return h("li", h("b", short(month.amount)),
      svg("svg", { "aria-hidden": "true" }, svg("rect", { class: month.partial && "partial", y: `${100 - share}%`, width: "100%", height: `${share}%`, rx: 2 })),
      h("span", month.label), h("span", month.year));
  }));
}

const products = (title, rows, more, priced) => rows.length > 0 && [
  h("h3", title, more > 0 && h("span.soft.small", ` The ${rows.length} largest of ${amount(rows.length + more)}.`)),
  h("ul.files", rows.map((row) => h("li", row.title,
    h("p.soft.small", `${row.orders > 1 ? `${amount(row.orders)} orders, ${row.rhythm}` : "One order"} · last ${row.last}${priced ? ` · spent ${amount(row.spend)}` : ""}`)))),
];

async function earlierCalls(user) {
  const { outcomes } = await get("calls/outcomes", { user });
  const rows = outcomes.map(async ({ item, outcome, time }) =>
    h("li", `${day(time)}: ${capital(outcome)}${item ? `, ${await titleOf("item", item)}` : ""}`));
  return rows.length > 0 && [h("h3", "Calls so far"), h("ul.files", await Promise.all(rows))];
}

let user;
const refresh = pane(byId("brief"), async () => {
  const asked = { user };
  const [brief, calls] = await Promise.all([post("brief", { ...asked, format: "json" }), earlierCalls(user)]);
  const { account, days, priced } = brief;
  return [
    h("div.spread",
      h("div.chips", account.state && h(`span.chip.${TONES[account.state] ?? "plain"}`, capital(account.state)),
        account.last_order && h("span.chip.plain", `Last order ${day(account.last_order)}`)),
      action("Download to print", () => download("brief", asked, `Brief ${brief.name}.html`))),
    h("p", `${account.reason}.`),
    h("div.tiles",
      tile(account.lapse_chance, percent, `chance of no order in ${days} days`),
      tile(account.value_at_stake, amount, "value at stake"),
      tile(account.spend, amount, `spent in the last ${days} days`),
      tile(account.trend, trend, "against their own past")),
    h("h3", `${priced ? "Spend" : "Order lines"} by month`, brief.months.some((month) => month.partial) && h("span.soft.small", " A pale bar is part of a month.")),
    monthsChart(brief.months),
    calls,
    products("What has dropped off", brief.dropped, brief.more_dropped, priced),
    products("What they buy", brief.bought, brief.more_bought, priced),
    brief.estimated && h("p.soft.small", "Amounts and months are estimates."),
  ];
});

export function openBrief(id, name) {
  user = id;
  put(byId("brief-title"), name);
  put(byId("brief"));
  byId("brief-dialog").showModal();
  refresh();
}

byId("close").addEventListener("click", () => byId("brief-dialog").close());
