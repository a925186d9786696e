/** An answer as it is shown, on the Decide page and in a recorded decision. */
import { barList, card, stat, statRow } from "./components.js";

const { el, note, formatDecimal, formatPercent } = Draw;

export const DECISION_LABELS = { approve: "✓ Approve", refer: "? Refer", decline: "✕ Decline" };

/** An amount of money, with thousands separators. */
export function formatMoney(amount, decimals = 2) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return amount.toLocaleString("en-US", digits);
}

/** An answer's headline: its decision or prediction, its probability, score and expected loss. */
export function answerSummary(answer, positiveClass) {
  const { decision, prediction, probabilities, score, expected_loss: expectedLoss } = answer;
  const shownClass = positiveClass ?? prediction;
  return statRow(
    decision
      ? stat("Decision", DECISION_LABELS[decision], decision)
      : stat("Prediction", prediction),
    stat(`Probability of ${shownClass}`, formatPercent(probabilities[shownClass])),
    score != null && stat("Score", formatDecimal(score, 0)),
    expectedLoss != null && stat("Expected loss", formatMoney(expectedLoss)),
  );
}

/** The rules that applied and the warnings, which decide whatever the score is. */
export function rulesCard({ rules = [], warnings, decision }) {
  if (rules.length === 0 && warnings.length === 0) {
    return null;
  }
  const ruleItems = rules.map((rule) => {
    const kind = rule.decision === "decline" ? "A rule declines: " : "A rule refers: ";
    return el("li", {}, el("b", { class: rule.decision }, kind), rule.text, codeOf(rule));
  });
  const warningItems = warnings.map(({ message }) =>
    el(
      "li",
      {},
      el("b", { class: "refer" }, decision ? "A warning refers: " : "Warning: "),
      message,
    ),
  );
  return card(
    { title: "Rules and warnings" },
    el("ul", { class: "rules" }, ruleItems, warningItems),
  );
}

function codeOf({ code }) {
  return code && el("span", { class: "muted" }, ` (code ${code})`);
}

/** The reasons as bars, each with the factor by which it multiplies the odds. */
export function reasonsCard({ reasons }, labels) {
  if (!reasons) {
    return null;
  }
  const title = { title: "What raises the risk" };
  if (reasons.length === 0) {
    return card(title, note("No value raises the risk above the average applicant's."));
  }
  const logOdds = reasons.map((reason) => reason.shortfall ?? reason.effect);
  const fullLength = Math.max(1, ...logOdds);
  const rows = reasons.map((reason, index) => ({
    label: reasonLabel(reason, labels.get(reason.feature) ?? reason.feature),
    length: logOdds[index] / fullLength,
    text: `× ${formatDecimal(Math.exp(logOdds[index]), 2)}`,
  }));
  const baseline =
    reasons[0].shortfall == null ? "the average applicant" : "each column's best value";
  return card(
    title,
    barList(rows),
    note(
      `Each multiplies the odds of default by this much, against ${baseline}. ` +
        "Columns that make one reason are counted together.",
    ),
  );
}

/** A reason's sentence above its value and code. The first release recorded only the value. */
function reasonLabel({ value, text, code }, label) {
  if (!text) {
    return `${label}: ${value ?? "blank or new"}`;
  }
  const shown = typeof value === "number" && !Number.isInteger(value) ? +value.toFixed(4) : value;
  const shownValue = value == null ? label : `${label}: ${shown}`;
  return [text, el("small", {}, code && [el("b", {}, `Code ${code}`), " · "], shownValue)];
}

/** The name that people see for each of a version's columns, derived ones too. */
export function columnLabels({ features, derived }) {
  return new Map([...features, ...derived].map(({ name, label }) => [name, label ?? name]));
}
