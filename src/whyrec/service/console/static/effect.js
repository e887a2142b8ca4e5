// Did it pay? Hold some accounts back from the call lists, and compare the two groups in a later export.

import { action, offerUndo } from "./action.js";
import { download, get, lacking, post } from "./api.js";
import { watchTab } from "./controls.js";
import { byId, capital, h, percent } from "./dom.js";
import { me } from "./known.js";
import { pane } from "./pane.js";

const mayChange = me.scopes.includes("admin");
const { root } = document.body.dataset;

async function set(experiment, said) {
  const put = (running) => post("console/experiments", { ...experiment, running }).then(refresh);
  await put(experiment.running);
  offerUndo(said, () => put(!experiment.running));
}

function starter() {
  const name = h("input", { value: `Calls from ${new Date().toISOString().slice(0, 10)}`, maxlength: 60 });
  const share = h("select", [0.1, 0.2, 0.3, 0.5].map((value) => h("option", { value, selected: value === 0.2 }, percent(value))));
  const start = () => set({ name: name.value.trim(), control: Number(share.value), running: true }, "The experiment has started.");
  return h("section.panel",
    h("h2", "Find out what the calls earn"),
    h("p", "Many of these accounts would have ordered anyway. To learn what calling adds, whyrec leaves a random share of them off every list. "
      + "Call the rest for some weeks, and add each week’s export. This page then compares the two groups."),
    mayChange
      ? [h("div.fields", h("label.field", "Name", name), h("label.field", "Share to leave uncalled", share)), h("div", action("Start the experiment", start, ".primary"))]
      : h("p.soft", lacking("admin")));
}

const table = ({ header, groups }) => h("div.scroll", { tabindex: 0, role: "group", "aria-label": "The figures" }, h("table",
  h("thead", h("tr", header.map((label) => h("th", capital(label))))),
  h("tbody", groups.flat().map(([first, ...cells]) => h("tr", h("th", { scope: "row" }, capital(first)), cells.map((cell) => h("td", cell)))))));

function findings(name, found) {
  if (!found) return h("p.notice", "No list has been made yet. Open the call list, and make the calls.");
  if (found.start > found.end) {
    return h("p.notice", "The data ends before the calls began. In a week or more, ", h("a", { href: `${root}/console/data` }, "add a newer export"), ".");
  }
  const report = `console/effect.html?${new URLSearchParams({ name })}`;
  return [
    h("p.notice", h("b", found.headline)),
    found.details.map((sentence) => h("p", sentence)),
    found.tables.map(table),
    found.effects.some(({ narrowed }) => narrowed > 0) &&
      h("p.soft.small", "A difference allows for what each account bought before, so it is not simply one column less the other."),
    found.notes.map((note) => h("p.soft.small", note)),
    h("div.row.wrapping", h("a.button", { href: `${root}/v1/${report}`, target: "_blank" }, "Open the report, with charts"),
      action("Download it to forward", () => download(report, null, `${name}.html`))),
  ];
}

function panel(experiment, isLatest, anyRuns) {
  const { name, control, running } = experiment;
  const shown = h("div.pane", { "aria-busy": String(isLatest) });
  const load = pane(shown, async () => findings(name, await get("console/effect", { name })));
  if (isLatest) load();
  else shown.append(h("div", h("button", { type: "button", onclick: load }, "Show its effect")));
  const toggle = () => set({ ...experiment, running: !running }, running ? "Stopped: the lists name everyone again." : "The experiment has resumed.");
  return h("section.panel", { "aria-label": name },
    h("div.spread",
      h("div", h("h2", name), h("p.soft", running ? `Running: ${percent(control)} of the accounts are left off every call list.` : "Stopped.")),
      mayChange && (running || !anyRuns) && action(running ? "Stop" : "Resume", toggle)),
    shown);
}

const refresh = pane(byId("trial"), async () => {
  const experiments = await get("console/experiments");
  const anyRuns = experiments.some(({ running }) => running);
  return [experiments.map((own, at) => panel(own, at === 0, anyRuns)), !anyRuns && starter()];
});

export const startEffect = () => watchTab("effect", () => null, refresh);
