/** The Evaluate page: it sends a labelled CSV file to /evaluate/compare and shows the results. */
import { fetchJson } from "./client.js";
import {
  barList,
  card,
  emptyState,
  field,
  giniStats,
  loadInto,
  notice,
  setContent,
  statRow,
  subtitle,
} from "./components.js";

const { el, note, table, grid, modelTitle } = Draw;
const { formatCount, formatDecimal, formatGiniInterval, formatPercent } = Draw;
const { confusionMatrices, rocCurves, calibrationCurves } = PerformanceCharts;

/** The page: a place to drop the file, above the results. */
export function evaluatePage({ live: overview }) {
  const results = el("div", {}, emptyState("The results will appear here."));
  const label =
    "Drop a CSV file here, or choose one. " + `It needs the scored columns and ${overview.target}.`;
  const picker = dropZone(label, (file) => loadInto(results, () => evaluateFile(overview, file)));
  return [card({ title: "Evaluate on loans whose outcome you know" }, picker), results];
}

/** A file input that also takes a dropped file. It calls `onFile` with either. */
function dropZone(label, onFile) {
  const input = el("input", { type: "file", accept: ".csv,.tsv,.txt", onchange: submitFile });
  const zone = el("div", { class: "drop" }, field(label, input));

  function submitFile() {
    if (input.files.length > 0) {
      onFile(input.files[0]);
    }
  }

  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    input.files = event.dataTransfer.files;
    submitFile();
  });
  return zone;
}

async function evaluateFile(overview, file) {
  const path = `evaluate/compare?version=${overview.version}`;
  const { evaluations, notes = [] } = await fetchJson(path, {
    body: file,
    contentType: "text/csv",
  });
  // Every model but the default is compared against the default.
  const defaultEvaluation = evaluations.find((evaluation) => !evaluation.against_default);
  const hasRoc = Boolean(defaultEvaluation.roc);
  const curves = grid([hasRoc && rocCurves(evaluations), calibrationCurves(evaluations)]);
  return [
    [...rowWarnings(defaultEvaluation), ...notes].map(notice),
    overview.positive && resultsCard(defaultEvaluation),
    comparisonCard(evaluations, defaultEvaluation),
    hasRoc && tradeOffCard(defaultEvaluation, overview.policy),
    card({ title: "Ranking and probabilities" }, curves),
  ];
}

/** Sentences about the rows that flatter the models, and the rows that were left out. */
function rowWarnings(evaluation) {
  const warnings = [];
  if (evaluation.training_rows > evaluation.training_rows_by_chance) {
    warnings.push(
      `${formatCount(evaluation.training_rows)} of these ${formatCount(evaluation.rows)} rows ` +
        `equal a training row, and about ${formatCount(evaluation.training_rows_by_chance)} ` +
        "would by chance. The others flatter every model, KNN above all.",
    );
  }
  if (evaluation.unlabelled_rows > 0) {
    warnings.push(
      `${formatCount(evaluation.unlabelled_rows)} rows have no outcome yet, and are left out.`,
    );
  }
  return warnings;
}

/** The default model's Gini, and how the loans of each of the policy's decisions turned out. */
function resultsCard(evaluation) {
  return card(
    { title: "Results", aside: subtitle(`${modelTitle(evaluation.model)}, ${evaluation.version}`) },
    statRow(giniStats(evaluation)),
    evaluation.decisions && decisionTable(evaluation.decisions),
  );
}

function decisionTable({ approve, refer, decline }) {
  const total = approve.rows + refer.rows + decline.rows;
  const bands = { Approved: approve, Referred: refer, Declined: decline };
  const rows = Object.entries(bands).map(([name, band]) => [
    name,
    formatCount(band.rows),
    formatPercent(band.rows / total),
    formatCount(band.defaults),
    formatPercent(band.default_rate),
  ]);
  return table(["Under the policy", "Loans", "Share", "Defaults", "Default rate"], rows, "results");
}

function comparisonCard(evaluations, defaultEvaluation) {
  const title = { title: "The models compared" };
  const matrices = confusionMatrices(evaluations, matrixCaption);
  const baseline = formatPercent(defaultEvaluation.no_information_rate);
  const guessing = `Always guessing the commonest class is right on ${baseline}.`;
  if (defaultEvaluation.positive) {
    const columns = {
      Gini: (evaluation) => formatDecimal(evaluation.gini),
      "95% interval": formatGiniInterval,
    };
    return card(
      title,
      verdictTable(evaluations, columns),
      note(`Each model's most probable class, which is a cut-off of 50%. ${guessing}`),
      matrices,
    );
  }
  return card(
    title,
    matrices,
    verdictTable(evaluations, { AUC: (evaluation) => formatDecimal(evaluation.auc) }),
    note(
      `${guessing} ` +
        "AUC is how often a model ranks a pair of rows the right way round; guessing gives 0.5.",
    ),
  );
}

/** Whether each model differs from the default. `columns` has a function for each heading. */
function verdictTable(evaluations, columns) {
  const rows = evaluations.map((evaluation) => [
    modelTitle(evaluation.model),
    ...Object.values(columns).map((cellOf) => cellOf(evaluation)),
    evaluation.against_default?.verdict ?? "This is the default model.",
  ]);
  return table(["Model", ...Object.keys(columns), "Does it really differ?"], rows, "words");
}

/** How many of the evaluated loans defaulted, and how many were good. */
function loanCounts(evaluation) {
  return {
    defaults: evaluation.true_positives + evaluation.false_negatives,
    goodLoans: evaluation.true_negatives + evaluation.false_positives,
  };
}

function countOutOf(count, total) {
  return `${formatCount(count)} of ${formatCount(total)}`;
}

function matrixCaption(evaluation) {
  const accuracy = `Right on ${formatPercent(evaluation.accuracy)} of rows.`;
  if (!evaluation.positive) {
    return accuracy;
  }
  const { defaults, goodLoans } = loanCounts(evaluation);
  const caught = countOutOf(evaluation.true_positives, defaults);
  const refused = countOutOf(evaluation.false_positives, goodLoans);
  return `${accuracy} Catches ${caught} defaults, and refuses ${refused} good loans.`;
}

/**
 * A slider for the cut-off, with the two kinds of mistake that it trades.
 *
 * It steps along the ROC curve's own points, so that its counts are exact.
 */
function tradeOffCard(evaluation, policy) {
  const points = rocPoints(evaluation.roc);
  const startingCutoff = policy?.decline_from ?? 0.5;
  const slider = el("input", {
    type: "range",
    min: 0,
    max: points.length - 1,
    value: points.findLastIndex((point) => point.cutoff <= startingCutoff),
    oninput: showMistakes,
  });
  const output = el("div");

  function showMistakes() {
    const point = points[slider.value];
    slider.ariaValueText = formatPercent(point.cutoff);
    setContent(output, mistakesAt(point, loanCounts(evaluation), policy));
  }

  showMistakes();
  return card(
    { title: "The two kinds of mistake", aside: subtitle(modelTitle(evaluation.model)) },
    field("Cut-off", slider),
    el("div", { class: "trade" }, output),
  );
}

/** The ROC curve's points by rising cut-off, each with its two error rates. */
function rocPoints(roc) {
  const points = roc.thresholds.map((threshold, index) => ({
    cutoff: Math.max(threshold, 0),
    missedShare: 1 - roc.sensitivity[index],
    refusedShare: roc.false_positive_rate[index],
  }));
  return points.reverse();
}

function mistakesAt({ cutoff, missedShare, refusedShare }, { defaults, goodLoans }, policy) {
  const missed = missedShare * defaults;
  const refused = refusedShare * goodLoans;
  const missedBar = {
    label: "Defaults let through",
    length: missedShare,
    text: countOutOf(missed, defaults),
  };
  const refusedBar = {
    label: "Good loans refused",
    length: refusedShare,
    text: countOutOf(refused, goodLoans),
  };
  const content = [
    el("p", {}, "Refusing everyone whose risk is above ", el("b", {}, formatPercent(cutoff)), ":"),
    barList([missedBar]),
    barList([refusedBar], "calm"),
  ];
  if (policy?.loss) {
    const cost = missed * policy.loss + refused * policy.margin;
    content.push(note(`At the policy's costs, these mistakes come to ${formatCount(cost)}.`));
  }
  return content;
}
