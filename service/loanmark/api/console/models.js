/** The Models page: any version's results, policy and charts, and the list of all versions. */
import { addressOf, withQuery } from "./address.js";
import { download, fetchJson } from "./client.js";
import {
  button,
  card,
  cautionNotices,
  giniStats,
  loadInto,
  stat,
  statRow,
  subtitle,
} from "./components.js";
import { counted, modelTable, promotionNotice } from "./figures.js";
import { againstLiveCard } from "./models-against-live.js";
import { policyCard } from "./models-policy.js";
import { historyCard, versionsCard } from "./models-versions.js";
import { chosenVersion, versionPicker } from "./versions.js";

const { el, table, modelTitle, formatDecimal, formatPercent } = Draw;

export async function modelsPage(visit) {
  const { live } = visit;
  const overview = await chosenVersion(visit);
  const { version } = overview;
  const modelRequests = overview.models.map(({ name }) =>
    fetchJson(withQuery(`models/${name}`, { version })),
  );
  const [listing, ...models] = await Promise.all([fetchJson("versions"), ...modelRequests]);
  const evaluations = models.map((model) => ({
    model: model.name,
    ...(model.test ?? model.cross_validation),
  }));
  const charts = Charts.sections(overview, models);
  const measuredOn = overview.data.test_rows ? "On held-out rows" : "In cross-validation";
  return [
    promotionNotice(visit),
    versionPicker(visit),
    cautionNotices(overview),
    resultsCard(overview, evaluations, live),
    version !== live.version && againstLiveCard(overview, live),
    overview.positive && policyCard(overview, charts.policy),
    versionsCard(listing.versions, overview),
    historyCard(listing.history),
    card(
      { title: `The models of ${version}`, aside: subtitle(measuredOn) },
      modelTable(evaluations, overview.default_model),
      charts.comparison,
    ),
    evaluations[0].per_class &&
      card({ title: "Figures by class" }, PerformanceCharts.figuresByClass(evaluations)),
    card({ title: "What they learned" }, charts.learned),
    card({ title: "Decision regions" }, charts.regions),
    overview.left_out.length > 0 && leftOutCard(overview.left_out),
  ];
}

/** The default model's Gini or, with more than two classes, its accuracy. */
function resultsCard({ version, default_model: model, positive, data }, evaluations, live) {
  const figures = evaluations.find((evaluation) => evaluation.model === model);
  const rows = data.test_rows
    ? counted(figures.rows, "held-out row")
    : `${counted(figures.rows, "row")} in cross-validation`;
  const heading = {
    title: `Results of ${version}${version === live.version ? "" : ", which is not live"}`,
    aside: subtitle(`${modelTitle(model)}, on ${rows}`),
  };
  const leading = positive ? giniStats(figures) : stat("Accuracy", formatPercent(figures.accuracy));
  return card(heading, statRow(leading, stat("AUC", formatDecimal(figures.auc))), actions(version));
}

function actions(version) {
  const progress = el("div");
  const path = withQuery("report", { version });
  const downloadReport = () => loadInto(progress, () => download(path, `loanmark-${version}.html`));
  const evaluateAddress = addressOf("evaluate", { version });
  const row = el(
    "div",
    { class: "buttons actions" },
    button(`Download the report on ${version}`, downloadReport),
    el("a", { href: evaluateAddress }, `Evaluate ${version} on a file`),
  );
  return [row, progress];
}

function leftOutCard(columns) {
  const rows = columns.map((column) => [column.name, column.reason]);
  return card({ title: "Columns left out" }, table(["Column", "Why"], rows, "words"));
}
