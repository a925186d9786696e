/** The components that the console's pages share. */
const { el, note, formatDecimal, formatGiniInterval, formatPercent } = Draw;

const DECISION_LABELS = { approve: "✓ Approve", refer: "? Refer", decline: "✕ Decline" };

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
  return el("button", { onclick: onClick }, text);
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

/** An error's message, which screen readers announce. */
export function errorNotice(error) {
  return el("p", { class: "notice error", role: "alert" }, error.message);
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
  input.nextSibling.textContent = text;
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
    const canRetry = !error.fieldErrors?.length; // faulty input would only fail again
    content = [
      errorNotice(error),
      canRetry && button("Try again", () => loadInto(container, render)),
    ];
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

/** An answer's headline: its decision or prediction, its probability and its score. */
export function answerSummary({ decision, prediction, probabilities, score }, positiveClass) {
  const shownClass = positiveClass ?? prediction;
  return statRow(
    decision
      ? stat("Decision", DECISION_LABELS[decision], decision)
      : stat("Prediction", prediction),
    stat(`Probability of ${shownClass}`, formatPercent(probabilities[shownClass])),
    score != null && stat("Score", formatDecimal(score, 0)),
  );
}

/** An answer's reasons as bars, each with the factor by which it multiplies the odds. */
export function reasonBars(reasons) {
  if (reasons.length === 0) {
    return note("No value raises the risk above the average applicant's.");
  }
  const logOdds = reasons.map((reason) => reason.shortfall ?? reason.effect);
  const fullLength = Math.max(1, ...logOdds);
  const rows = reasons.map((reason, index) => ({
    label: reasonLabel(reason),
    length: logOdds[index] / fullLength,
    text: `× ${formatDecimal(Math.exp(logOdds[index]), 2)}`,
  }));
  const baseline =
    reasons[0].shortfall == null ? "the average applicant" : "each column's best value";
  return [
    barList(rows),
    note(`Each multiplies the odds of default by this much, against ${baseline}.`),
  ];
}

/** A reason's sentence above its value and code. The first release recorded only the value. */
function reasonLabel({ feature, value, text, code }) {
  if (!text) {
    return `${feature}: ${value ?? "blank or new"}`;
  }
  const shownValue = value == null ? feature : `${feature}: ${value}`;
  return [text, el("small", {}, code && [el("b", {}, `Code ${code}`), " · "], shownValue)];
}

/** An ISO timestamp to the minute: 2026-01-31 09:30. */
export function formatTimestamp(timestamp) {
  return timestamp.slice(0, 16).replace("T", " ");
}
