/** Choosing the version that a page shows: the `version` in its address, or else the live one. */
import { currentAddress, goTo, withQuery } from "./address.js";
import { fetchJson } from "./client.js";
import { field } from "./components.js";

const { el } = Draw;

/** The overview of the version that a page's parameters name. */
export function chosenVersion({ live, parameters: { version } }) {
  return version && version !== live.version ? fetchJson(withQuery("models", { version })) : live;
}

/** The options for a list of versions, newest first. */
export function versionOptions(live, selected) {
  return live.versions.toReversed().map((name) => {
    const text = name === live.version ? `${name} (live)` : name;
    return el("option", { value: name, selected: name === selected }, text);
  });
}

/** A form that opens the current page on another version. With only one, there is none. */
export function versionPicker({ live, parameters }) {
  if (live.versions.length < 2) {
    return null;
  }
  const select = el("select", {}, versionOptions(live, parameters.version ?? live.version));

  function open(event) {
    event.preventDefault();
    const address = currentAddress();
    const version = select.value === live.version ? null : select.value;
    goTo(address.page || "decide", { ...address.parameters, version });
  }

  const attributes = { class: "inline", onsubmit: open };
  return el("form", attributes, field("Version", select), el("button", {}, "Open"));
}
