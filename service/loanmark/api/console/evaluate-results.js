/** The results of one version on one file, as the evaluate routes give them. */
import { card, giniStats, loadInto, notice, stat, statRow, subtitle } from "./components.js";
import { cutoffCard } from "./evaluate-cutoff.js";
import { counted, formatAucInterval, modelTable, sideBySide } from "./figures.js";
import { describeCosts } from "./models-policy.js";

const { el, note, table, grid, modelTitle, formatCount, formatDecimal, formatPercent } = Draw;
const { confusionMatrices, calibrationCurves, aucByClass, figuresByClass } = PerformanceCharts;

const MAX_FLAGGED_COLUMNS = 10;

/** The notices and the cards. `overview` is that of the version which `upload` posts to. */
export async function evaluationResults({ overview, live, upload, cutoff }) {
  const { evaluations, default_model: model, notes = [] } = await upload.post("evaluate/compare");
  const evaluation = evaluations.find((each) => each.model === model);
  return [
    flaggedNotice(evaluation),
    [...rowWarnings(evaluation), ...notes].map(notice),
    resultsCard(evaluation, upload.name, overview),
    overview.version !== live.version && againstLiveCard(overview, live, upload),
    card({ title: `The models of ${overview.version}` }, modelTable(evaluations, model)),
    evaluation.positive ? cutoffCard(overview, upload, cutoff) : classCards(evaluations),
  ];
}

/** The columns whose values training never saw, which can make every figure wrong. */
function flaggedNotice({ flagged_rows: flagged, flagged_columns: columns, rows, decisions }) {
  if (flagged === 0) {
    return null;
  }
  const messages = columns.slice(0, MAX_FLAGGED_COLUMNS).map(({ message }) => message);
  if (columns.length > MAX_FLAGGED_COLUMNS) {
    messages.push(`And ${formatCount(columns.length - MAX_FLAGGED_COLUMNS)} more like these.`);
  }
  const share = `${formatCount(flagged)} of ${counted(rows, "row")}`;
  const items = messages.map((message) => el("li", {}, message));
  return el(
    "div",
    { class: "notice flagged" },
    el("b", {}, `Values unlike any in training, in ${share}.`),
    el("ul", {}, items),
    decisions && "The policy refers such rows, unless a rule declines them. ",
    "A few are normal. Many usually mean that the file writes a column differently from the " +
      "training table, and then the figures below are wrong: correct it and choose it again.",
  );
}

/** Sentences about the rows that flatter the models, those left out, and any weights. */
function rowWarnings(evaluation) {
  const { training_rows: seen, training_rows_by_chance: byChance, rows } = evaluation;
  return [
    seen > byChance &&
      `Rows that equal a training row: ${formatCount(seen)} of ${formatCount(rows)}, where ` +
        `chance would give about ${formatCount(byChance)}. A model looks better on rows that it ` +
        "was trained on than on new ones.",
    evaluation.unlabelled_rows > 0 &&
      `Left out for having no outcome yet: ${counted(evaluation.unlabelled_rows, "row")}.`,
    evaluation.weighted_by && `The rows are weighted by ${evaluation.weighted_by}.`,
  ].filter(Boolean);
}

/** The default model's main figures, and how the loans of each decision turned out. */
function resultsCard(evaluation, fileName, { policy }) {
  const { version, model, rows, positive, decisions } = evaluation;
  const heading = {
    title: `Results of ${version}`,
    aside: subtitle(`${modelTitle(model)}, on ${counted(rows, "row")} of ${fileName}`),
  };
  const auc = stat("AUC", formatDecimal(evaluation.auc));
  if (!positive) {
    const guessing = formatPercent(evaluation.no_information_rate);
    const accuracy = stat("Accuracy", formatPercent(evaluation.accuracy));
    return card(heading, statRow(accuracy, stat("Always guessing", guessing, "secondary"), auc));
  }
  return card(
    heading,
    statRow(giniStats(evaluation), auc),
    evaluation.auc == null && note("Gini and AUC need both defaults and good loans in the file."),
    decisions
      ? [decisionTable(decisions), moneyUnderPolicy(decisions, policy)]
      : note(`${version} has no policy, so it makes no decisions.`),
  );
}

function decisionTable({ approve, refer, decline }) {
  const hasAmounts = approve.amount != null;
  const bands = { Approved: approve, Referred: refer, Declined: decline };
  const rows = Object.entries(bands).map(([name, band]) => [
    name,
    formatCount(band.rows),
    formatCount(band.defaults),
    formatPercent(band.default_rate),
    ...(hasAmounts ? [band.amount, band.amount_defaulted].map(formatCount) : []),
  ]);
  const headings = ["Under the policy", "Loans", "Defaults", "Default rate"];
  if (hasAmounts) {
    headings.push("Amount", "Amount in default");
  }
  return table(headings, rows, "results");
}

function moneyUnderPolicy({ profit, cost }, policy) {
  if (cost == null) {
    return note("The policy states no loss or margin, so there is no profit to show.");
  }
  return [
    statRow(
      stat("Profit on the approved loans", formatCount(profit)),
      stat("Cost of the mistakes", formatCount(cost)),
    ),
    note(
      `${describeCosts(policy)}. The mistakes are the approved defaults and the declined good ` +
        "loans. Referrals are in neither sum.",
    ),
  ];
}

/** It loads apart from the rest, since the file may suit only one of the two versions. */
function againstLiveCard({ version }, { version: liveVersion }, upload) {
  const content = el("div");
  loadInto(content, async () => {
    try {
      return versionComparison(await upload.post("evaluate/versions", { against: liveVersion }));
    } catch (error) {
      if (error.status === 422) {
        error.message = `${liveVersion} cannot read this file. ${error.message}`;
      }
      throw error;
    }
  });
  return card({ title: `${version} against ${liveVersion}, on this file` }, content);
}

function versionComparison({ evaluation, against, difference }) {
  const lines = {
    "Default model": ({ model }) => modelTitle(model),
    AUC: ({ auc }) => formatDecimal(auc),
    "AUC, 95% interval": formatAucInterval,
    Gini: ({ gini }) => formatDecimal(gini),
    Accuracy: ({ accuracy }) => formatPercent(accuracy),
    Approved: ({ decisions }) => formatCount(decisions?.approve.rows),
    Referred: ({ decisions }) => formatCount(decisions?.refer.rows),
    Declined: ({ decisions }) => formatCount(decisions?.decline.rows),
    "Default rate of the approved": ({ decisions }) =>
      formatPercent(decisions?.approve.default_rate),
    "Profit, at each policy's own costs": ({ decisions }) => formatCount(decisions?.profit),
    "Rows with a warning": (each) => formatCount(each.flagged_rows),
    "Rows that equal a training row": (each) => formatCount(each.training_rows),
  };
  const sides = [evaluation, against];
  const isFlattered = sides.some((each) => each.training_rows > each.training_rows_by_chance);
  return [
    el("p", { class: "verdict" }, el("b", {}, `${evaluation.version}: `), difference.verdict),
    sideBySide([evaluation.version, `${against.version} (live)`], sides, Object.entries(lines)),
    isFlattered && note("The test favours a version that was trained on some of these rows."),
  ];
}

function classCards(evaluations) {
  const caption = ({ accuracy }) => `Right on ${formatPercent(accuracy)} of rows.`;
  return [
    card({ title: "Confusion matrices" }, confusionMatrices(evaluations, caption)),
    card(
      { title: "Figures by class" },
      figuresByClass(evaluations),
      grid([aucByClass(evaluations), calibrationCurves(evaluations)]),
    ),
  ];
}
