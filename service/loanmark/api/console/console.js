import { call, signIn } from "./client.js";
import { decide } from "./decide.js";
import { evaluate } from "./evaluate.js";
import { models } from "./models.js";
import { monitor } from "./monitor.js";
import { load } from "./parts.js";

const PAGES = new Map(Object.entries({ decide, evaluate, models, monitor }));

function show() {
  const name = PAGES.has(location.hash.slice(1)) ? location.hash.slice(1) : "decide";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  load(document.querySelector("main"), async () => {
    await signIn();
    const about = await call("models");
    document.getElementById("version").textContent = `${about.version} is live`;
    return PAGES.get(name)(about);
  });
}

addEventListener("hashchange", show);
show();
