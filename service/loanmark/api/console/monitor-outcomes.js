/** The Monitor's cards on how the loans turned out: all those that have ended, and by vintage. */
import { card, emptyState, notice, stat, statRow, subtitle } from "./components.js";
import { counted, formatAucInterval } from "./figures.js";

const { GREY, BAD, note, table, figure, grid, indices, pluck, categoryAxis, plot } = Draw;
const { formatCount, formatDecimal, formatPercent, modelTitle } = Draw;
const { confusionMatrix, rocCurves, calibrationCurves } = PerformanceCharts;

/** Live accuracy, AUC and the matrix. `check` is the verdict on the defaults. */
export function outcomesCard(outcomes, check) {
  const { evaluation } = outcomes;
  const title = "Known outcomes";
  if (!evaluation) {
    return card({ title }, emptyState("No outcomes are in yet. POST /outcomes attaches them."));
  }
  const matrix = figure(
    "Confusion matrix",
    "This and the accuracy are at a cut-off of 50%, whatever the policy.",
    confusionMatrix(evaluation.confusion_matrix),
  );
  const aside = subtitle(`${modelTitle(evaluation.model)}, on ${counted(outcomes.known, "loan")}`);
  return card(
    { title, aside },
    check.status === "too_few" && notice("There are too few outcomes to judge the defaults by."),
    statRow(
      stat("Defaults", formatCount(outcomes.observed_defaults)),
      stat("Expected", formatDecimal(outcomes.expected_defaults, 1), "secondary"),
      stat("AUC", formatDecimal(evaluation.auc)),
      evaluation.auc_interval && stat("95% interval", formatAucInterval(evaluation), "secondary"),
      stat("Accuracy", formatPercent(evaluation.accuracy)),
      stat("Always guessing", formatPercent(evaluation.no_information_rate), "secondary"),
    ),
    note(
      `${outcomes.note} The loans that were made are a narrower group than training tested on, ` +
        "so their AUC is usually lower.",
    ),
    note(`The p-value of the gap between the defaults and those expected is ${formatP(outcomes)}.`),
    grid([matrix, evaluation.roc && rocCurves([evaluation]), calibrationCurves([evaluation])]),
  );
}

function formatP({ p_value: pValue }) {
  return pValue < 0.001 ? "below 0.001" : formatDecimal(pValue);
}

export function vintagesCard(vintages) {
  const rows = vintages.toReversed().map((vintage) => [vintage.month, vintage]);
  return card(
    { title: "Vintages" },
    grid([vintageChart(vintages)], "wide"),
    loanTable("Month (UTC)", rows, "vintages"),
  );
}

/** The axis of every month. Its labels lean left, since the last would not fit on the right. */
export function monthAxis(vintages) {
  const axis = categoryAxis(pluck(vintages, "month"));
  return { ...axis, tickangle: -45, title: "Month of the decision (UTC)" };
}

/** A month without loans has null rates, which leave a gap. */
function vintageChart(vintages) {
  const x = indices(vintages);
  const soFar = {
    x,
    y: pluck(vintages, "default_rate"),
    name: "Defaults so far",
    mode: "lines+markers",
    line: { color: BAD, width: 2 },
    cliponaxis: false,
  };
  const expected = {
    x,
    y: pluck(vintages, "expected_rate"),
    name: "Expected once all have ended",
    mode: "lines+markers",
    line: { color: GREY, width: 2, dash: "dash" },
    marker: { symbol: "square" },
  };
  const chart = plot([soFar, expected], {
    x: monthAxis(vintages),
    y: { tickformat: ".1~%", rangemode: "tozero", title: "Share of the month's loans" },
  });
  const caption =
    "A month's defaults rise as its loans age, so a young vintage looks better than it will. " +
    "A month without loans is a gap.";
  return figure("Default rate by vintage", caption, chart);
}

/** How some sets of loans have turned out. Each row is a name and that set's results. */
export function loanTable(firstHeading, rows, className) {
  const cells = rows.map(([name, results]) => [
    name,
    formatCount(results.loans),
    formatPercent(results.known_share, 0),
    formatCount(results.defaults),
    formatPercent(results.default_rate),
    formatPercent(results.expected_rate),
  ]);
  const headings = [firstHeading, "Loans", "Ended", "Defaults", "Rate so far", "Expected rate"];
  return table(headings, cells, className);
}
