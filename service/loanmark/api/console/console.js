/**
 * The console's entry point, which shows the page that the address names.
 *
 * A page is a function that returns its content. It is given the `live` version's overview, which
 * is the reply of /models; the address's `parameters`; and a `signal` that aborts when it is left.
 */
import { currentAddress } from "./address.js";
import { signIn, signOut, storedKey } from "./api-key.js";
import { fetchJson } from "./client.js";
import { loadInto } from "./components.js";
import { decidePage } from "./decide.js";
import { decisionsPage } from "./decisions.js";
import { evaluatePage } from "./evaluate.js";
import { onLiveVersion, reportLiveVersion, watchLiveVersion } from "./live-version.js";
import { modelsPage } from "./models.js";
import { monitorPage } from "./monitor.js";

const PAGES = new Map([
  ["decide", decidePage],
  ["decisions", decisionsPage],
  ["evaluate", evaluatePage],
  ["models", modelsPage],
  ["monitor", monitorPage],
]);

const main = document.querySelector("main");
const signOutButton = document.getElementById("sign-out");
let currentVisit = null;

async function showCurrentPage() {
  const { page, parameters } = currentAddress();
  const name = PAGES.has(page) ? page : "decide";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  }
  document.title = `${document.querySelector("nav [aria-current]").textContent} · loanmark`;

  const wasInMain = main.contains(document.activeElement);
  currentVisit?.abort();
  currentVisit = new AbortController();
  const { signal } = currentVisit;
  await loadInto(main, async () => {
    await signIn();
    signOutButton.hidden = !storedKey();
    const live = await fetchJson("models");
    reportLiveVersion(live.version);
    return PAGES.get(name)({ live, parameters, signal });
  });
  if (wasInMain && !signal.aborted) {
    main.focus(); // what had the focus is gone, and the keyboard would start again from the top
  }
}

onLiveVersion((version) => {
  document.getElementById("version").textContent = `${version} is live`;
});
signOutButton.addEventListener("click", signOut);
addEventListener("hashchange", showCurrentPage);
watchLiveVersion();
showCurrentPage();
