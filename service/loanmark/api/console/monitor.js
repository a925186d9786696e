/** The Monitor page: recorded decisions in aggregate, from /monitor, and one at a time by ID. */
import { fetchJson } from "./client.js";
import {
  card,
  emptyState,
  field,
  loadInto,
  notice,
  stat,
  statRow,
} from "./components.js";

const { GOOD, BAD, REFER, INK, el, note, table, figure, grid, indices, pluck } = Draw;
const { formatCount, formatPercent, categoryAxis, plot } = Draw;
const { rocCurves, calibrationCurves } = PerformanceCharts;

const DECISION_SERIES = [
  { decision: "approve", name: "Approved", color: GOOD },
  { decision: "refer", name: "Referred", color: REFER },
  { decision: "decline", name: "Declined", color: BAD },
];
const MAX_DRIFT_BARS = 15;
const SIGNIFICANCE_LEVEL = 0.05;

/** The page: a filter, the summary of the decisions that match it, and the look-up by ID. */
export function monitorPage({ live: overview }) {
  const options = overview.versions.map((name) =>
    el("option", { selected: name === overview.version }, name),
  );
  const versionInput = el("select", {}, options);
  const sinceInput = el("input", { type: "date" });
  const untilInput = el("input", { type: "date" });
  const summaryPanel = el("div");

  function readFilter() {
    return { version: versionInput.value, since: sinceInput.value, until: untilInput.value };
  }

  function showSummary() {
    loadInto(summaryPanel, () => loadSummary(overview, readFilter()));
  }

  const fields = [
    field("Version", versionInput),
    field("From", sinceInput),
    field("Before", untilInput),
  ];
  showSummary();
  return [inlineForm(fields, "Show", showSummary), summaryPanel];
}

/** A form on one line, which ends in its button. */
function inlineForm(fields, buttonText, onSubmit) {
  const form = el(
    "form",
    { class: "inline" },
    fields,
    el("button", { class: "primary" }, buttonText),
  );
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  return form;
}

// The summary

async function loadSummary(overview, filter) {
  if (filter.version === overview.version && !overview.policy) {
    return noDecisionsCard(
      `${overview.version} has no policy, so it makes no decisions. Set one with: loanmark policy`,
    );
  }
  const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value !== ""));
  const summary = await fetchJson(`monitor?${query}`);
  if (summary.decisions.total === 0) {
    return noDecisionsCard(
      `${summary.version} has no recorded decisions in this period. ` +
        "They are stored by POST /decisions.",
    );
  }
  return [
    summary.alarms.length > 0 && notice(summary.alarms.join("\n")),
    decisionsCard(summary),
    outcomesCard(summary.outcomes),
  ];
}

function noDecisionsCard(explanation) {
  return card({ title: "Decisions" }, emptyState(explanation));
}

function decisionsCard({ decisions: counts, months, score_drift: scoreDrift, drift }) {
  const shares = DECISION_SERIES.map(({ decision, name }) =>
    stat(name, formatPercent(counts[decision] / counts.total, 0), decision),
  );
  return card(
    { title: "Decisions" },
    statRow(stat("Recorded", formatCount(counts.total)), shares),
    grid([decisionsByMonth(months), driftChart([scoreDrift, ...drift])]),
  );
}

function decisionsByMonth(months) {
  const bars = DECISION_SERIES.map(({ decision, name, color }) => ({
    type: "bar",
    name,
    marker: { color },
    width: Math.min(0.7, 0.15 * months.length),
    y: pluck(months, decision),
    hoverinfo: "y+name",
  }));
  const chart = plot(bars, {
    x: categoryAxis(pluck(months, "month")),
    barmode: "stack",
    height: 320,
  });
  return figure("Decisions by month", null, chart);
}

/** The population stability index (PSI) of the columns that are highest against their limits. */
function driftChart(drifts) {
  const worstFirst = [...drifts].sort((a, b) => b.psi / b.limit - a.psi / a.limit);
  const shown = worstFirst.slice(0, MAX_DRIFT_BARS).reverse(); // Plotly draws from the bottom up
  const bars = {
    type: "bar",
    orientation: "h",
    x: pluck(shown, "psi"),
    y: indices(shown),
    marker: { color: shown.map((drift) => (drift.alarm ? BAD : GOOD)) },
    hoverinfo: "x",
  };
  const limits = {
    mode: "markers",
    x: pluck(shown, "limit"),
    y: indices(shown),
    marker: { symbol: "line-ns-open", size: 12, color: INK },
    hoverinfo: "x",
  };
  const chart = plot([bars, limits], {
    x: { title: "Population stability index" },
    y: categoryAxis(pluck(shown, "feature")),
    height: 300,
  });
  return figure("Drift from training", "A bar past its mark is more than chance.", chart);
}

function outcomesCard(outcomes) {
  const content = outcomes.evaluation
    ? observedAgainstExpected(outcomes)
    : emptyState("No outcomes are in yet. They are attached by POST /outcomes.");
  return card({ title: "Outcomes" }, note(outcomes.note), content);
}

function observedAgainstExpected(outcomes) {
  const { evaluation } = outcomes;
  const verdict =
    outcomes.p_value < SIGNIFICANCE_LEVEL
      ? "The gap is more than chance would explain."
      : "The gap is within chance.";
  return [
    statRow(
      stat("Defaults observed", formatCount(outcomes.observed_defaults)),
      stat("Defaults expected", formatCount(outcomes.expected_defaults)),
    ),
    el("p", {}, verdict),
    grid([calibrationCurves([evaluation]), evaluation.roc && rocCurves([evaluation])]),
  ];
}
