/**
 * Signing in and out. The API key is kept for as long as the tab is open.
 *
 * The dialog opens only as a page loads, or on request. Opened by a refusal, it would take the
 * keys of someone who is typing.
 */
import { KEY_STORAGE_NAME, fetchJson } from "./client.js";

const { el, note } = Draw;

/** The promise of the dialog that is open, so that callers who ask together share one dialog. */
let openPrompt = null;

/** The key that was entered in this tab, or null. */
export function storedKey() {
  return sessionStorage.getItem(KEY_STORAGE_NAME);
}

/** Asks for the API key, if the service needs one and this tab has none that it accepts. */
export async function signIn() {
  const health = await fetchJson("health/live");
  if (health.needs_key && !(storedKey() && (await isAccepted(storedKey())))) {
    openPrompt ??= askForKey();
    await openPrompt;
    openPrompt = null;
  }
}

/** Forgets the key and all that was typed in this tab, and clears the screen. */
export function signOut() {
  sessionStorage.clear();
  location.replace(location.pathname);
}

/** Only a 401 refuses a key. Any other failure is left for the page to report. */
async function isAccepted(key) {
  try {
    await fetchJson("models", { key });
    return true;
  } catch (error) {
    return error.status !== 401;
  }
}

/** Shows the dialog. The promise resolves once a key has been accepted and stored. */
function askForKey() {
  const input = el("input", {
    id: "key",
    type: "password",
    required: true,
    pattern: "[ -~]+", // printable ASCII, which a header can carry
    autocomplete: "off",
  });
  const remark = el("p", { class: "remark", role: "alert" });
  const form = el(
    "form",
    {},
    el("h2", { id: "key-title" }, "This service needs its API key"),
    note("The key stays in this tab until you sign out or close it."),
    el("label", { for: input.id }, "API key"),
    input,
    remark,
    el("button", { class: "primary" }, "Continue"),
  );
  const dialog = el("dialog", { "aria-labelledby": "key-title", closedby: "none" }, form);
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();

  return new Promise((resolve) => {
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const key = input.value.trim();
      if (await isAccepted(key)) {
        sessionStorage.setItem(KEY_STORAGE_NAME, key);
        dialog.close();
        dialog.remove();
        resolve();
      } else {
        remark.textContent = "That key was not accepted.";
        input.select();
      }
    });
  });
}
