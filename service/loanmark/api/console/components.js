/** The components that the console's pages share. */
import { signIn } from "./api-key.js";

const { el, formatDecimal, formatGiniInterval } = Draw;

/** The statuses of requests that would be refused again. */
const LASTING_STATUSES = [403, 404, 409, 413, 415, 422];

/** The last load that was started in each container. */
const latestLoads = new WeakMap();
let fieldCount = 0;

/** A titled panel. `aside`, a button or a subtitle, stands to the right of the title. */
export function card({ title, aside }, ...content) {
  const heading = el("div", { class: "heading" }, el("h2", {}, title), aside);
  return el("section", { class: "card" }, heading, content);
}

/** Secondary text for a card's heading. */
export function subtitle(text) {
  return el("span", { class: "muted" }, text);
}

export function button(text, onClick) {
  return el("button", { type: "button", onclick: onClick }, text);
}

/** A large figure under its name. */
export function stat(name, value, className) {
  return el("div", {}, el("span", { class: "muted" }, name), el("b", { class: className }, value));
}

/** A row of large figures. */
export function statRow(...stats) {
  return el("div", { class: "stats" }, stats);
}

/** A highlighted warning. */
export function notice(text) {
  return el("p", { class: "notice" }, text);
}

/** What should stop a reader from trusting a version's figures. */
export function cautionNotices({ cautions }) {
  return cautions.map((text) =>
    el("p", { class: "notice caution" }, el("b", {}, "Caution: "), text),
  );
}

/** An evaluation's Gini and its 95% interval, as large figures. */
export function giniStats(evaluation) {
  return [
    stat("Gini", formatDecimal(evaluation.gini)),
    evaluation.auc_interval && stat("95% interval", formatGiniInterval(evaluation), "secondary"),
  ];
}

/**
 * An error's message, which screen readers announce, with a button that calls `retry`.
 *
 * There is no button for faulty input, which would only fail again.
 */
export function errorPanel(error, retry) {
  const message = el("p", { class: "notice error", role: "alert" }, error.message);
  if (!retry || LASTING_STATUSES.includes(error.status)) {
    return message;
  }
  if (error.status === 401) {
    return [message, button("Sign in again", () => signIn().then(retry, retry))];
  }
  return [message, button("Try again", retry)];
}

/** The text that stands where there is nothing to show. */
export function emptyState(text) {
  return el("p", { class: "state" }, text);
}

/** An input with its label, and with room for a remark beneath it. */
export function field(label, input) {
  input.id = `field-${fieldCount}`;
  fieldCount += 1;
  const remark = el("p", { class: "remark", id: `${input.id}-remark`, "aria-live": "polite" });
  input.setAttribute("aria-describedby", remark.id);
  return el("div", {}, el("label", { for: input.id }, label), input, remark);
}

/** Sets the remark beneath an input that `field` has wrapped. */
export function setRemark(input, text) {
  const remark = input.parentElement.querySelector(".remark");
  if (remark.textContent !== text) {
    remark.textContent = text; // a screen reader announces every change
  }
}

/** Replaces what a container holds. The content is anything that `el` takes as children. */
export function setContent(container, ...content) {
  container.replaceChildren(el("div", {}, content));
}

/**
 * Shows "Loading…" in a container, and then what the async `render` returns, or its error.
 *
 * When loads overlap, the one that started last wins.
 */
export async function loadInto(container, render) {
  const thisLoad = Symbol();
  latestLoads.set(container, thisLoad);
  setContent(container, el("p", { class: "state", role: "status" }, "Loading…"));

  let content;
  try {
    content = await render();
  } catch (error) {
    content = errorPanel(error, () => loadInto(container, render));
  }
  if (latestLoads.get(container) === thisLoad) {
    setContent(container, content);
  }
}

/**
 * Horizontal bars, orange unless `className` is "calm".
 *
 * Each row has a `label`, a `length` from 0 to 1, and the `text` that follows its bar.
 */
export function barList(rows, className = "") {
  const cells = rows.map(({ label, length, text }) => {
    const bar = el("div", { class: `bar ${className}` });
    bar.style.width = `max(2px, ${100 * length}%)`;
    return [el("span", {}, label), el("div", {}, bar), el("span", {}, text)];
  });
  return el("div", { class: "bars" }, cells);
}

/** An ISO timestamp to the minute: 2026-01-31 09:30. */
export function formatTimestamp(timestamp) {
  return timestamp.slice(0, 16).replace("T", " ");
}
