/**
 * The console's entry point, which shows the page that the address's hash names.
 *
 * A page is a function from the live version's overview, the reply of /models, to its content.
 */
import { fetchJson, signIn } from "./client.js";
import { loadInto } from "./components.js";
import { decidePage } from "./decide.js";
import { evaluatePage } from "./evaluate.js";
import { modelsPage } from "./models.js";
import { monitorPage } from "./monitor.js";

const PAGES = new Map([
  ["#decide", decidePage],
  ["#evaluate", evaluatePage],
  ["#models", modelsPage],
  ["#monitor", monitorPage],
]);

function showCurrentPage() {
  const hash = PAGES.has(location.hash) ? location.hash : "#decide";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === hash ? "page" : null;
  }
  loadInto(document.querySelector("main"), () => renderPage(PAGES.get(hash)));
}

async function renderPage(page) {
  await signIn();
  const overview = await fetchJson("models");
  document.getElementById("version").textContent = `${overview.version} is live`;
  return page(overview);
}

addEventListener("hashchange", showCurrentPage);
showCurrentPage();
