/**
 * The client of the service's public routes, which sends the API key where there is one.
 *
 * Paths are relative, so that the pages work behind a path prefix.
 */
export const KEY_STORAGE_NAME = "loanmark-key";

const TIMEOUT_SECONDS = 15;
/** As long as the service gives a large job, such as a file to evaluate or the monitor. */
export const LONG_TIMEOUT_SECONDS = 600;

/**
 * A request that failed. `status` is the HTTP status, or 0 if there was no reply.
 *
 * `fieldErrors` lists `{field, message}` where fields are at fault.
 */
export class RequestError extends Error {
  constructor(message, { status = 0, fieldErrors = [] } = {}) {
    super(message);
    this.status = status;
    this.fieldErrors = fieldErrors;
  }
}

/** The JSON of the reply to a GET, or to a POST of `body`. A failure is a RequestError. */
export async function fetchJson(path, options) {
  return JSON.parse(await (await fetchBlob(path, options)).text());
}

/** Saves a route's reply as a file. A plain link could not send the key. */
export async function download(path, fileName) {
  const url = URL.createObjectURL(await fetchBlob(path, { timeoutSeconds: LONG_TIMEOUT_SECONDS }));
  Draw.el("a", { href: url, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

async function fetchBlob(path, options = {}) {
  const { body, contentType = "application/json", timeoutSeconds = TIMEOUT_SECONDS } = options;
  const key = options.key ?? sessionStorage.getItem(KEY_STORAGE_NAME);
  const request = {
    method: body ? "POST" : "GET",
    headers: {
      ...(body && { "Content-Type": contentType }),
      ...(key && { Authorization: `Bearer ${key}` }),
    },
    body,
    cache: "no-store",
    signal: AbortSignal.timeout(1000 * timeoutSeconds),
  };
  let response, reply;
  try {
    response = await fetch(path, request);
    reply = await response.blob();
  } catch {
    throw new RequestError(
      request.signal.aborted
        ? `The service gave no answer in ${timeoutSeconds} seconds.`
        : "The service cannot be reached. Check that it is running.",
    );
  }
  if (!response.ok) {
    throw await refusal(response, reply);
  }
  return reply;
}

async function refusal({ status, headers }, reply) {
  if (status === 401) {
    return new RequestError("The service no longer accepts this tab's API key.", { status });
  }
  // A proxy's own error page is not JSON.
  const isProblem = headers.get("Content-Type")?.includes("json");
  const problem = isProblem ? JSON.parse(await reply.text()) : {};
  return new RequestError(problem.detail ?? `The service answered ${status}.`, {
    status,
    fieldErrors: problem.errors,
  });
}

/** The curl command that posts `json` to a route. It names the key's variable, never the key. */
export function curlCommand(path, json) {
  const words = ["curl", shellQuote(new URL(path, location).href)];
  if (sessionStorage.getItem(KEY_STORAGE_NAME)) {
    words.push('-H "Authorization: Bearer $LOANMARK_API_KEY"');
  }
  words.push("-H 'Content-Type: application/json'", "-d", shellQuote(json));
  return words.join(" ");
}

function shellQuote(text) {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
