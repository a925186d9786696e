/** Which version is live. It is asked for every few seconds, so that no page misses a promotion. */
import { fetchJson } from "./client.js";

const POLL_MS = 5000;

const changes = new EventTarget();
let liveVersion = null;

/** Calls `listener` with the live version's name whenever that changes, until `signal` aborts. */
export function onLiveVersion(listener, signal) {
  changes.addEventListener("change", () => listener(liveVersion), { signal });
}

/** Tells the listeners which version a reply has shown to be live. */
export function reportLiveVersion(version) {
  if (version !== liveVersion) {
    liveVersion = version;
    changes.dispatchEvent(new Event("change"));
  }
}

export function watchLiveVersion() {
  setInterval(async () => {
    if (!document.hidden) {
      // A service that is down is reported by the page's own requests.
      const ready = await fetchJson("health/ready").catch(() => null);
      reportLiveVersion(ready?.version ?? liveVersion);
    }
  }, POLL_MS);
}
