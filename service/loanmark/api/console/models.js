/** The Models page: the list of versions, and the live one's results and charts. */
import { download, fetchJson } from "./client.js";
import {
  button,
  card,
  cautionNotices,
  errorPanel,
  formatTimestamp,
  giniStats,
  setContent,
  stat,
  statRow,
  subtitle,
} from "./components.js";

const { el, note, table, pluck, modelTitle } = Draw;
const { formatCount, formatDecimal, formatGiniInterval, formatPercent } = Draw;

const MODELS_WITH_GUARANTEES = ["logistic", "lda"];

/** The page: the live version's results, the versions, and a card for each section of charts. */
export async function modelsPage({ live: overview }) {
  const modelRequests = overview.models.map(({ name }) =>
    fetchJson(`models/${name}?version=${overview.version}`),
  );
  const [{ versions }, ...models] = await Promise.all([fetchJson("versions"), ...modelRequests]);
  const charts = Charts.sections(overview, models);
  const measuredOn = overview.data.test_rows ? "On held-out rows" : "In cross-validation";
  return [
    cautionNotices(overview),
    resultsCard(overview),
    versionsCard(versions, overview),
    card(
      { title: "The models compared", aside: subtitle(measuredOn) },
      overview.positive && giniTable(models),
      charts.comparison,
    ),
    card({ title: "What they learned" }, charts.learned),
    card({ title: "Decision regions" }, charts.regions),
    overview.positive && card({ title: "Cut-offs" }, charts.policy),
    overview.left_out.length > 0 && leftOutCard(overview.left_out),
  ];
}

// The live version

/** The default model's Gini and its results or, with more than two classes, its accuracy. */
function resultsCard(overview) {
  const model = overview.models.find(({ name }) => name === overview.default_model);
  const figures = model.test ?? model.cross_validation;
  const rows = model.test ? "held-out rows" : "rows in cross-validation";
  const heading = {
    title: `Results of ${overview.version}`,
    aside: subtitle(`${modelTitle(model.name)}, on ${formatCount(figures.rows)} ${rows}`),
  };
  if (!overview.positive) {
    const accuracy = stat("Accuracy", formatPercent(figures.accuracy));
    return card(heading, statRow(accuracy, stat("AUC", formatDecimal(figures.auc))));
  }
  return card(heading, statRow(giniStats(figures)), policyResults(overview));
}

/** The results out of fold and on any held-out rows, one above the other. */
function policyResults({ policy, policy_results: results }) {
  if (!results) {
    return note("This version was saved without held-out results under a policy.");
  }
  const headings = ["", "Loans", "Defaults", "Expected defaults"];
  if (policy) {
    headings.push("Approved", "Referred", "Declined", "Default rate of the approved");
  }
  if (policy?.loss) {
    headings.push("Profit per applicant");
  }
  const rows = [["Out of fold", ...resultCells(results.out_of_fold)]];
  if (results.held_out) {
    rows.push(["Held out", ...resultCells(results.held_out)]);
  }
  const explanation = policy
    ? `The policy approves below ${formatPercent(policy.approve_below)} ` +
      `and declines from ${formatPercent(policy.decline_from)}.`
    : "There are no decisions without a policy. Set one with: loanmark policy";
  return [table(headings, rows, "results"), note(explanation)];
}

function resultCells({ rows, defaults, expected_defaults: expected, decisions }) {
  const cells = [rows, defaults, expected].map(formatCount);
  if (decisions) {
    const { approved, referred, declined, default_rate: defaultRate, profit } = decisions;
    cells.push(...[approved, referred, declined, defaultRate].map((share) => formatPercent(share)));
    if (profit != null) {
      cells.push(formatDecimal(profit, 2));
    }
  }
  return cells;
}

function giniTable(models) {
  const rows = models.map((model) => {
    const figures = model.test ?? model.cross_validation;
    return [
      modelTitle(model.name),
      formatDecimal(figures.gini),
      formatGiniInterval(figures),
      formatDecimal(model.cross_validation.gini),
    ];
  });
  return table(["Model", "Gini", "95% interval", "Gini out of fold"], rows);
}

// The versions

/** The versions, newest first, with a button that downloads the report on the live one. */
function versionsCard(versions, { version: versionName, guarantees }) {
  const messages = el("div");

  async function downloadReport() {
    try {
      await download(`report?version=${versionName}`, `loanmark-${versionName}.html`);
    } catch (error) {
      setContent(messages, errorPanel(error));
    }
  }

  const downloadButton = button(`Download the report on ${versionName}`, downloadReport);
  // Gini needs two classes, so a version with more is measured by its accuracy.
  const hasAccuracy = versions.some((summary) => !summary.refusal && summary.gini == null);
  const columns = {
    "Created (UTC)": (summary) => formatTimestamp(summary.created),
    "Training rows": (summary) => formatCount(summary.rows),
    "Default model": (summary) => modelTitle(summary.default_model),
    ...(hasAccuracy && { Accuracy: (summary) => formatPercent(summary.accuracy) }),
    Gini: (summary) => formatDecimal(summary.gini),
    "Measured on": (summary) => (summary.measured_on === "test" ? "held-out rows" : "folds"),
    Policy: (summary) => formatPolicy(summary.policy),
    Guarantees: (summary) => guaranteeStatus(summary, pluck(guarantees, "name")),
  };
  const rows = versions.map((summary) => versionRow(summary, Object.values(columns))).reverse();
  return card(
    { title: "Versions", aside: downloadButton },
    messages,
    table(["Version", ...Object.keys(columns)], rows, "versions"),
    note("The guarantees are for logistic and LDA. The report states each, with its exceptions."),
  );
}

/** A version's cells. One that cannot be opened has only its name and the reason. */
function versionRow(summary, columns) {
  if (summary.refusal) {
    return [summary.version, summary.refusal, ...columns.slice(1).map(() => "")];
  }
  const name = summary.live ? el("b", {}, `${summary.version} (live)`) : summary.version;
  return [name, ...columns.map((cellOf) => cellOf(summary))];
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

function formatPolicy(policy) {
  if (!policy) {
    return "none";
  }
  return `${formatPercent(policy.approve_below)} to ${formatPercent(policy.decline_from)}`;
}

function leftOutCard(columns) {
  const rows = columns.map((column) => [column.name, column.reason]);
  return card({ title: "Columns left out" }, table(["Column", "Why"], rows, "words"));
}
