/**
 * The client of the service's public routes, which sends the API key where there is one.
 *
 * Paths are relative, so that the pages work behind a path prefix.
 */
import { askForKey, storedKey } from "./api-key.js";

/** The response to a GET, or to a POST of `body`. It asks for the key until one is accepted. */
async function fetchWithKey(path, options) {
  let response = await fetchOnce(path, options);
  while (response.status === 401) {
    await askForKey({ wasRefused: Boolean(storedKey()) });
    response = await fetchOnce(path, options);
  }
  return response;
}

async function fetchOnce(path, { body, contentType = "application/json" } = {}) {
  const headers = {};
  if (body) {
    headers["Content-Type"] = contentType;
  }
  if (storedKey()) {
    headers.Authorization = `Bearer ${storedKey()}`;
  }
  try {
    return await fetch(path, { method: body ? "POST" : "GET", headers, body });
  } catch {
    throw new Error("The service cannot be reached. Check that it is running.");
  }
}

/** A refusal of a request. `fieldErrors` lists `{field, message}` where fields are at fault. */
export class RequestError extends Error {
  constructor(message, fieldErrors = []) {
    super(message);
    this.fieldErrors = fieldErrors;
  }
}

/** The JSON of a route's reply. A refusal is thrown as a RequestError. */
export async function fetchJson(path, options) {
  const response = await fetchWithKey(path, options);
  const fallback = { detail: `The service answered ${response.status}.` };
  const reply = await response.json().catch(() => fallback);
  if (!response.ok) {
    throw new RequestError(reply.detail, reply.errors ?? []);
  }
  return reply;
}

/** Asks for the API key, if the service needs one and this tab has none yet. */
export async function signIn() {
  const health = await fetchJson("health/live");
  if (health.needs_key && !storedKey()) {
    await askForKey({ wasRefused: false });
  }
}

/** Saves a route's reply as a file. A plain link could not send the key. */
export async function download(path, fileName) {
  const response = await fetchWithKey(path);
  if (!response.ok) {
    const problem = await response.json();
    throw new RequestError(problem.detail);
  }
  const url = URL.createObjectURL(await response.blob());
  Draw.el("a", { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** The curl command that posts `json` to a route. It names the key's variable, never the key. */
export function curlCommand(path, json) {
  const words = ["curl", shellQuote(new URL(path, location).href)];
  if (storedKey()) {
    words.push('-H "Authorization: Bearer $LOANMARK_API_KEY"');
  }
  words.push("-H 'Content-Type: application/json'", "-d", shellQuote(json));
  return words.join(" ");
}

function shellQuote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
