/** The Models page: the list of versions, and the report's charts for the live one. */
import { download, fetchJson } from "./client.js";
import { button, card, errorNotice, formatTimestamp, setContent, subtitle } from "./components.js";

const { el, table, formatCount, formatDecimal, formatPercent, modelTitle } = Draw;

const VERSION_HEADINGS = [
  "Version",
  "Created (UTC)",
  "Training rows",
  "Default model",
  "Accuracy",
  "AUC",
  "Policy",
];

/** The page: a card for the versions, and one for each section of charts. */
export async function modelsPage(overview) {
  const modelRequests = overview.models.map(({ name }) =>
    fetchJson(`models/${name}?version=${overview.version}`),
  );
  const [{ versions }, ...models] = await Promise.all([fetchJson("versions"), ...modelRequests]);
  const charts = Charts.sections(overview, models);
  const measuredOn = overview.data.test_rows ? "On held-out rows" : "In cross-validation";
  return [
    versionsCard(versions, overview.version),
    card({ title: "The models compared", aside: subtitle(measuredOn) }, charts.comparison),
    card({ title: "What they learned" }, charts.learned),
    card({ title: "Decision regions" }, charts.regions),
    overview.positive && card({ title: "Cut-offs" }, charts.policy),
    overview.left_out.length > 0 && leftOutCard(overview.left_out),
  ];
}

/** The versions, newest first, with a button that downloads the report on one of them. */
function versionsCard(versions, versionName) {
  const errorPanel = el("div");

  async function downloadReport() {
    try {
      await download(`report?version=${versionName}`, `loanmark-${versionName}.html`);
    } catch (error) {
      setContent(errorPanel, errorNotice(error));
    }
  }

  const downloadButton = button(`Download the report on ${versionName}`, downloadReport);
  const rows = versions.map(versionRow).reverse();
  return card(
    { title: "Versions", aside: downloadButton },
    errorPanel,
    table(VERSION_HEADINGS, rows),
  );
}

/** A version's cells. One that cannot be opened has only its name and the reason. */
function versionRow(summary) {
  if (summary.refusal) {
    return [summary.version, summary.refusal, "", "", "", "", ""];
  }
  return [
    summary.live ? el("b", {}, `${summary.version} (live)`) : summary.version,
    formatTimestamp(summary.created),
    formatCount(summary.rows),
    modelTitle(summary.default_model),
    formatPercent(summary.accuracy),
    formatDecimal(summary.auc),
    formatPolicy(summary.policy),
  ];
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
