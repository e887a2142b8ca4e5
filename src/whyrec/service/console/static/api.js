// Calls to the service. A failure becomes an Error with a sentence for the reader, and a `status` if there was an answer.
// A slow answer is announced, and a call whose session has ended goes ahead once the reader has signed in again.

import { byId, put } from "./dom.js";

const SLOW_MS = 3000;
const PATIENCE_MS = 120_000;
export const SILENT = "The service did not answer: it may have stopped, or you may be offline. What you typed is kept. Try again.";
const { root, user } = document.body.dataset;
let { token } = document.body.dataset;

export const lacking = (scope) => `Your key lacks the scope “${scope}”, which this needs. Ask whoever runs this service for a key that has it.`;

let overdue = 0;
function countOverdue(step) {
  overdue += step;
  if (overdue <= 1) put(byId("slow"), overdue > 0 && "The service is slow to answer. Still waiting…");
}

/** One try, whatever the session. A file, as a Blob or FormData, goes as it is and may take as long as it needs. */
export async function send(method, path, body, headers = {}) {
  const isFile = body instanceof Blob || body instanceof FormData;
  let late = false;
  const timer = !isFile && setTimeout(() => ((late = true), countOverdue(1)), SLOW_MS);
  const response = await fetch(`${root}/v1/${path}`, {
    method,
    body: isFile ? body : body && JSON.stringify(body),
    headers: { ...(!isFile && { "Content-Type": "application/json" }), "Whyrec-CSRF": token, ...headers },
    signal: isFile ? null : AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => null);
  clearTimeout(timer);
  if (late) countOverdue(-1);
  if (!response) throw new Error(SILENT);
  if (response.ok) return response;
  const { status } = response;
  const said = (await response.json().catch(() => null))?.error?.message; // a proxy has no such sentence
  const scope = status === 403 && said?.match(/with the scope (\w+)/)?.[1];
  const message = scope ? lacking(scope) : (said ?? (status > 500 ? SILENT : `The service answered with status ${status}. Try again.`));
  throw Object.assign(new Error(message), { status });
}

/** Takes up the session that the browser has now. */
export async function resume() {
  const session = await (await send("GET", "console/session")).json();
  if (session.user !== user) {
    location.reload(); // what one company typed must not be sent as another's
    await new Promise(() => {});
  }
  token = session.token;
}

let signingIn = null;
function signedInAgain() {
  const dialog = byId("expired");
  return (signingIn ??= new Promise((resolve) => {
    dialog.returnValue = "";
    dialog.addEventListener("close", () => ((signingIn = null), resolve(Boolean(dialog.returnValue))), { once: true });
    dialog.showModal();
  }));
}

export async function call(method, path, body, headers) {
  const used = token;
  try {
    return await send(method, path, body, headers);
  } catch (error) {
    if (error.status === 403) await resume().catch(() => {}); // another tab may have signed in again
    if (error.status === 401 && token === used && !(await signedInAgain())) {
      throw Object.assign(error, { message: "Your session has ended. Try again, and sign in." });
    }
    if (token === used) throw error;
    return call(method, path, body, headers);
  }
}

const parsed = (response) => response.json().catch(() => Promise.reject(new Error(SILENT)));
export const get = async (path, given = {}) => parsed(await call("GET", `${path}?${new URLSearchParams(given)}`));
export const post = async (path, body = {}) => parsed(await call("POST", path, body));

const unanswered = new Map(); // by subject, the write that may or may not have been made

/** Records something. Until the service has answered, the same write keeps its key, so a retry counts once. */
export async function write(path, body = {}) {
  const [subject, text] = [JSON.stringify([path, body.user, body.item]), JSON.stringify(body)];
  if (unanswered.get(subject)?.text !== text) unanswered.set(subject, { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  const answer = await parsed(await call("POST", path, body, { "Idempotency-Key": unanswered.get(subject).key }));
  unanswered.delete(subject);
  return answer;
}

/** Saves an answer as a file, under the name that the service gives it. Without a body it is a GET. */
export async function download(path, body, fallback = path.split("/").at(-1)) {
  const response = await call(body ? "POST" : "GET", path, body);
  const name = response.headers.get("Content-Disposition")?.match(/filename="(.+?)"/)?.[1] ?? fallback;
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
