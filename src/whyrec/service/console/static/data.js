// The Data page. The server draws each step, so this sends files and choices, waits, and loads the page again.

import { action } from "./action.js";
import { call, get, post } from "./api.js";
import { byId, h, put } from "./dom.js";

const POLL_MS = 400;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const { piece, most } = byId("data").dataset;

/** It never returns, so a button stays pressed until the next step is on show. */
function next() {
  location.reload();
  return new Promise(() => {});
}

const read = (corrections) => post("console/upload/read", { corrections }).then(next);
const fit = (force) => post("console/upload/fit", { force }).then(next);

async function sendFile(file, advance) {
  for (let offset = 0; offset < file.size; offset += Number(piece)) {
    const part = file.slice(offset, offset + Number(piece));
    await call("PUT", `console/upload/piece?${new URLSearchParams({ name: file.name, offset, size: file.size })}`, part);
    advance(part.size);
  }
}

function whyNot(file) {
  const endings = byId("chosen").accept.split(",");
  if (!endings.some((ending) => file.name.toLowerCase().endsWith(ending))) {
    return `${file.name} is not a table. Export it as CSV or Excel; if it is a zip or a folder, drop the files in it.`;
  }
  return !file.size && `${file.name} is empty. Export it again.`;
}

/** A folder's worth of files often has a stray one, which need not stop the others. */
async function upload(given) {
  const [sending, files] = [byId("sending"), given.filter((file) => !whyNot(file))];
  if (!sending.hidden || !given.length) return;
  const [bar, said] = sending.children;
  const refused = given.map(whyNot).filter(Boolean).map((text) => h("p", text));
  if (refused.length) {
    return put(byId("unsent"), refused, files.length > 0 && action("Go on with the other files", () => upload(files).then(() => "")));
  }
  Object.assign(bar, { value: 0, max: files.reduce((sum, file) => sum + file.size, 0) });
  if (bar.max > Number(most)) {
    return put(byId("unsent"), h("p", `The files may have at most ${most / 1e6} MB together. Export fewer years or columns.`));
  }
  put(byId("unsent"));
  sending.hidden = false;
  try {
    for (const file of files) {
      put(said, `Sending ${file.name}…`);
      await sendFile(file, (bytes) => (bar.value += bytes));
    }
    await read(byId("reading") && changed().length ? { ...corrected(), holds: {} } : null);
  } catch (error) {
    sending.hidden = true;
    put(byId("unsent"), h("p", error.message), action("Try again", () => upload(files).then(() => "")));
  }
}

const changed = () => all("#reading select").filter((select) => select.value !== select.dataset.was);
const isStuck = () => "stuck" in byId("reading").dataset;
const mustRead = () => isStuck() || changed().length > 0;

/**
 * Only what the person changed is stated, so the rest is still worked out from next week's files.
 * Where the reading was in doubt, a guess that they left standing is their answer too.
 */
function corrected() {
  const corrections = JSON.parse(byId("reading").dataset.corrections);
  for (const select of [...changed(), ...(isStuck() ? all(".taken select").filter((own) => own.value) : [])]) {
    const { table } = select.closest("[data-table]")?.dataset ?? {};
    if (table) corrections.columns[table] = { ...corrections.columns[table], [select.name]: select.value };
    else if (select.dataset.setting) corrections[select.dataset.setting] = select.value || null;
    else corrections.holds = Object.fromEntries(all("[data-holds]").filter((own) => own.value).map((own) => [own.dataset.holds, own.value]));
  }
  return corrections;
}

/** A role has one column, so the column that had it gives it up. */
function takeRole(select) {
  const isRole = !["", "unused", "category", "list", "number", "text"].includes(select.value);
  for (const other of isRole && select.name ? all("select", select.closest("ul")) : []) {
    if (other !== select && other.value === select.value) other.value = "";
  }
}

const acts = {
  read: () => read(null),
  proceed: () => (mustRead() ? read(corrected()) : fit(false)),
  append: ({ names, to }) => {
    const standing = all("[data-holds]").filter((own) => own.value).map((own) => [own.dataset.holds, own.value]);
    return read({ ...corrected(), holds: Object.fromEntries([...standing, ...JSON.parse(names).map((name) => [name, to])]) });
  },
  force: () => fit(true),
  afresh: () => read({ afresh: true }),
  stop: () => call("DELETE", "console/upload/job").then(next),
  discard: () => call("DELETE", "console/upload").then(next),
  remove: ({ name }) => post("console/upload/remove", { name }).then(next),
  restore: ({ to }) => post("model/rollback", { to: Number(to) }).then(next),
};

for (const place of all("[data-act]")) {
  const { act, style, label, fit: fitting } = place.dataset;
  const button = action(place.textContent, () => acts[act](place.dataset), style);
  if (label) button.ariaLabel = label;
  Object.assign(button.dataset, { act }, fitting && { fit: fitting });
  place.replaceWith(button);
}

if (byId("reading")) {
  function relabel() {
    for (const button of all("[data-fit]")) put(button, mustRead() ? "Read again with these choices" : button.dataset.fit);
    for (const button of all("[data-act=force]")) button.hidden = mustRead();
  }
  all("#reading select").forEach((select) => (select.dataset.was = select.value));
  byId("reading").addEventListener("change", (event) => (takeRole(event.target), relabel()));
  relabel();
}

// The whole page takes a drop, since a browser would otherwise leave it to show a file that missed the box.
addEventListener("dragover", (event) => (event.preventDefault(), byId("drop")?.classList.add("over")));
addEventListener("dragleave", () => byId("drop")?.classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  byId("drop")?.classList.remove("over");
  if (byId("drop")) upload([...event.dataTransfer.files]);
});
byId("chosen")?.addEventListener("change", ({ target }) => upload([...target.files]).then(() => (target.value = "")));
if (byId("chosen")) byId("chosen").disabled = false;

while (byId("job")) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  const job = await get("console/upload/job").catch((error) => error);
  if (!job) await next();
  if (job.status === 401) await new Promise((resolve) => addEventListener("click", resolve, { once: true })); // they closed the sign-in
  const text = job instanceof Error ? job.message : `${job.task}…`;
  if (byId("task").textContent !== text) put(byId("task"), text);
  if (job.work === "fit") byId("job").querySelector("progress").value = job.share;
}
