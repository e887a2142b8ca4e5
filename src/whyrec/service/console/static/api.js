// Calls to the service. A refusal becomes an Error with the service's own sentence.

const { root, token } = document.body.dataset;

export async function call(method, path, body, headers = {}) {
  let response;
  try {
    response = await fetch(`${root}/v1/${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { "Content-Type": "application/json", "Whyrec-CSRF": token, ...headers },
    });
  } catch {
    throw new Error("The service did not answer. Check your connection, and try again.");
  }
  if (response.ok) return response;
  if (response.status === 401 && !headers.Authorization) location.reload(); // the page then offers to sign in
  const refusal = await response.json().catch(() => null);
  const message = refusal?.error?.message ?? `The service answered with status ${response.status}. Try again.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const get = async (path, given = {}) => (await call("GET", `${path}?${new URLSearchParams(given)}`)).json();
export const post = async (path, body = {}) => (await call("POST", path, body)).json();

const unanswered = new Map(); // by subject, the write that may or may not have been made

/** Records something. Until the service has answered, the same write keeps its key, so a retry counts once. */
export async function write(path, body = {}) {
  const [subject, text] = [JSON.stringify([path, body.user, body.item]), JSON.stringify(body)];
  if (unanswered.get(subject)?.text !== text) unanswered.set(subject, { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  const answer = await (await call("POST", path, body, { "Idempotency-Key": unanswered.get(subject).key })).json();
  unanswered.delete(subject);
  return answer;
}

export async function download(ending, query) {
  const file = await (await call("POST", `console/list.${ending}`, query)).blob();
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `list.${ending}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
