/* Calls to the public routes, with the API key where the service has one. */
const { el } = Draw;
let asking = null;

export const key = () => sessionStorage.getItem("loanmark-key");

function askForKey(refused) {
  asking ??= new Promise((resolve) => {
    const input = el("input", { id: "key", type: "password", required: true, pattern: "[ -~]+", autocomplete: "off" });
    const dialog = el("dialog", { "aria-labelledby": "key-title", oncancel: (event) => event.preventDefault() },
      el("form", { method: "dialog" },
        el("h2", { id: "key-title" }, "This service needs its API key"),
        el("p", { class: "muted" }, "The key stays in this tab until you close it."),
        el("label", { for: "key" }, "API key"), input,
        el("p", { class: "remark", role: "alert" }, refused ? "That key was not accepted." : ""),
        el("button", { class: "primary" }, "Continue")));
    dialog.addEventListener("close", () => {
      if (input.validity.valid) sessionStorage.setItem("loanmark-key", input.value.trim());
      dialog.remove();
      asking = null;
      resolve();
    });
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

/* The response, whatever its status. */
export async function send(path, { type = "application/json", method, body } = {}) {
  for (;;) {
    const headers = { ...(body && { "Content-Type": type }), ...(key() && { Authorization: `Bearer ${key()}` }) };
    const response = await fetch(path, { method: method ?? (body ? "POST" : "GET"), headers, body }).catch(() => {
      throw new Error("The service cannot be reached. Check that it is running.");
    });
    if (response.status !== 401) return response;
    await askForKey(Boolean(key()));
  }
}

/* The reply's JSON. A refusal is thrown, with its `errors` by field. */
export async function call(path, options) {
  const response = await send(path, options);
  const body = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(body.detail), { errors: body.errors });
  return body;
}

export async function signIn() {
  if ((await call("health/live")).needs_key && !key()) await askForKey(false);
}

export function curl(path, body, method) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    `curl ${method ? `-X ${method} ` : ""}${quote(new URL(path, location).href)}`,
    key() && '-H "Authorization: Bearer $LOANMARK_API_KEY"',
    body && `-H 'Content-Type: application/json' -d ${quote(body)}`,
  ].filter(Boolean).join(" ");
}

export async function download(path, name) {
  const response = await send(path);
  if (!response.ok) throw new Error((await response.json()).detail);
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
