/** The API key, which is kept for as long as the tab is open, and the dialog that asks for it. */
const { el, note } = Draw;

const STORAGE_NAME = "loanmark-key";

/** The promise of the dialog that is open, so that requests refused together share one dialog. */
let openPrompt = null;

/** The key that was entered in this tab, or null. */
export function storedKey() {
  return sessionStorage.getItem(STORAGE_NAME);
}

/** Asks for the key and stores it. The promise resolves when the dialog closes. */
export function askForKey({ wasRefused }) {
  openPrompt ??= new Promise((resolve) => {
    const input = el("input", {
      id: "key",
      type: "password",
      required: true,
      pattern: "[ -~]+", // printable ASCII, which a header can carry
      autocomplete: "off",
    });
    const dialog = keyDialog(input, wasRefused);
    dialog.addEventListener("close", () => {
      if (input.validity.valid) {
        sessionStorage.setItem(STORAGE_NAME, input.value.trim());
      }
      dialog.remove();
      openPrompt = null;
      resolve();
    });
    document.body.append(dialog);
    dialog.showModal();
  });
  return openPrompt;
}

function keyDialog(input, wasRefused) {
  const form = el(
    "form",
    { method: "dialog" },
    el("h2", { id: "key-title" }, "This service needs its API key"),
    note("The key stays in this tab until you close it."),
    el("label", { for: input.id }, "API key"),
    input,
    el("p", { class: "remark", role: "alert" }, wasRefused ? "That key was not accepted." : ""),
    el("button", { class: "primary" }, "Continue"),
  );
  const dialog = el("dialog", { "aria-labelledby": "key-title" }, form);
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  return dialog;
}
