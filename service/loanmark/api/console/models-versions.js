/** The list of versions on the Models page, and the history of promotions. */
import { addressOf } from "./address.js";
import { card, formatTimestamp } from "./components.js";

const { el, note, table, pluck, modelTitle, formatCount, formatDecimal, formatPercent } = Draw;

const MODELS_WITH_GUARANTEES = ["logistic", "lda"];

/** The versions, newest first, each with a link that opens it. `overview` is the open one's. */
export function versionsCard(versions, overview) {
  const readable = versions.filter((summary) => !summary.refusal);
  // Gini, a policy and the guarantees need two classes. Other versions show their accuracy.
  const hasTwoClasses = (summary) => summary.gini != null;
  const guaranteeNames = pluck(overview.guarantees, "name");
  const columns = {
    "Created (UTC)": (summary) => formatTimestamp(summary.created),
    "Training rows": (summary) => formatCount(summary.rows),
    "Default model": (summary) => modelTitle(summary.default_model),
    "Measured on": (summary) => (summary.measured_on === "test" ? "held-out rows" : "folds"),
    ...(!readable.every(hasTwoClasses) && { Accuracy: ({ accuracy }) => formatPercent(accuracy) }),
    ...(readable.some(hasTwoClasses) && {
      Gini: (summary) => formatDecimal(summary.gini),
      "Cut-offs": (summary) => formatCutoffs(summary.policy),
      Guarantees: (summary) => guaranteeStatus(summary, guaranteeNames),
    }),
  };
  const cellsOf = Object.values(columns);
  const rows = versions.toReversed().map((summary) => versionRow(summary, cellsOf, overview));
  return card(
    { title: "Versions" },
    table(["Version", ...Object.keys(columns)], rows, "versions"),
    columns.Guarantees &&
      note("The guarantees are for logistic and LDA. The report states each, with its exceptions."),
  );
}

/** A version's cells. One that cannot be opened has only its name and the reason. */
function versionRow(summary, cellsOf, overview) {
  const { version, refusal, live } = summary;
  if (refusal) {
    return [version, refusal, ...cellsOf.slice(1).map(() => "")];
  }
  const attributes = {
    href: addressOf("models", { version }),
    "aria-current": version === overview.version && "true",
  };
  const name = [el("a", attributes, version), live && el("b", {}, " (live)")];
  return [name, ...cellsOf.map((cellOf) => cellOf(summary))];
}

function guaranteeStatus({ guarantees, default_model: model }, allNames) {
  const missing = allNames.filter((name) => !guarantees.includes(name));
  const faults = [];
  if (missing.length > 0) {
    faults.push(guarantees.length === 0 ? "lacks all" : `lacks ${missing.join(", ")}`);
  }
  if (guarantees.length > 0 && !MODELS_WITH_GUARANTEES.includes(model)) {
    faults.push(`not for ${modelTitle(model)}`);
  }
  return faults.length > 0 ? el("b", { class: "warning" }, faults.join("; ")) : "all";
}

function formatCutoffs(policy) {
  if (!policy) {
    return "no policy";
  }
  return `${formatPercent(policy.approve_below)} and ${formatPercent(policy.decline_from)}`;
}

/** The promotions, newest first. */
export function historyCard(promotions) {
  const rows = promotions
    .toReversed()
    .map(({ time, version, previous, user, note: remark }) => [
      formatTimestamp(time),
      version,
      previous ?? "–",
      user,
      remark,
    ]);
  const headings = ["Time (UTC)", "Made live", "In place of", "By the account", "Note"];
  return card(
    { title: "Promotions" },
    rows.length > 0 ? table(headings, rows, "words history") : note("None has been logged."),
  );
}
