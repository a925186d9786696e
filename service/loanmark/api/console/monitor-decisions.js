/** The Monitor's cards on the decisions themselves: their counts, drift, reviews and groups. */
import { addressOf } from "./address.js";
import { card, stat, statRow } from "./components.js";
import { counted } from "./figures.js";
import { loanTable, monthAxis } from "./monitor-outcomes.js";

const { GOOD, BAD, REFER, GREY, INK, el, note, table, figure, grid, indices, pluck } = Draw;
const { formatCount, formatPercent, categoryAxis, namesHeight, plot } = Draw;

const DECISION_SERIES = [
  { decision: "approve", name: "Approved", color: GOOD },
  { decision: "refer", name: "Referred", color: REFER },
  { decision: "decline", name: "Declined", color: BAD },
];
const MAX_DRIFT_BARS = 15;

export function decisionsCard(summary) {
  const counts = DECISION_SERIES.map(({ decision, name }) =>
    stat(name, formatCount(summary.decisions[decision]), decision),
  );
  return card(
    { title: "The model's decisions" },
    statRow(stat("Recorded", formatCount(summary.decisions.total)), counts),
    grid([decisionsByMonth(summary), driftChart(summary)]),
  );
}

/** The axis is that of the vintages, which unlike `months` has the months without decisions. */
function decisionsByMonth({ months, vintages }) {
  const allMonths = pluck(vintages, "month");
  const bars = DECISION_SERIES.map(({ decision, name, color }) => ({
    type: "bar",
    name,
    marker: { color },
    width: Math.min(0.7, 0.15 * allMonths.length),
    x: months.map(({ month }) => allMonths.indexOf(month)),
    y: pluck(months, decision),
    hoverinfo: "y+name",
  }));
  const chart = plot(bars, {
    x: monthAxis(vintages),
    y: { title: "Decisions" },
    barmode: "stack",
    height: 320,
  });
  return figure("Decisions by month", null, chart);
}

/** The population stability index (PSI) of the columns that are highest against their limits. */
function driftChart({ score_drift: scoreDrift, drift: columnDrifts, checks }) {
  const isTooFew = checks.drift.status === "too_few";
  const drifts = [scoreDrift, ...columnDrifts];
  const worstFirst = drifts.toSorted((a, b) => b.psi / b.limit - a.psi / a.limit);
  const shown = worstFirst.slice(0, MAX_DRIFT_BARS).reverse(); // Plotly draws from the bottom up
  const calmColor = isTooFew ? GREY : GOOD;
  const bars = {
    type: "bar",
    orientation: "h",
    x: pluck(shown, "psi"),
    y: indices(shown),
    marker: { color: shown.map((drift) => (drift.alarm ? BAD : calmColor)) },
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
    height: Math.max(320, 60 + namesHeight(pluck(shown, "feature"))),
  });
  const caption = [
    isTooFew ? "There are too few decisions to judge." : "A bar past its mark is an alarm.",
    worstFirst.length > shown.length && ` These ${shown.length} are highest against their marks.`,
  ];
  return figure("Drift from training", caption, chart);
}

/** What officers did with the model's referrals, and where they went against it. */
export function reviewsCard({ referrals, ...overrides }, { version, since, until }) {
  const listLink = (show, text) =>
    el("a", { href: addressOf("decisions", { show, version, since, until }) }, text);
  const lentOn = [
    ["Referrals that were approved", referrals.approved_loans],
    ["Declines that were approved", overrides.overridden_loans],
  ].filter(([, results]) => results.loans > 0);
  return card(
    { title: "Referrals and overrides" },
    statRow(
      stat("Referrals waiting", formatCount(referrals.waiting), "refer"),
      stat("Referrals approved", formatCount(referrals.approved)),
      stat("Referrals declined", formatCount(referrals.declined)),
      stat("Overrides", formatCount(overrides.overridden)),
      stat("Override rate", formatPercent(overrides.rate)),
    ),
    note(
      "An override is a review that goes against one of the model's approvals or declines, which " +
        `number ${formatCount(overrides.decisions)}. Officers declined ` +
        `${counted(overrides.approvals_declined, "approval")} and approved ` +
        `${counted(overrides.declines_approved, "decline")}.`,
    ),
    referrals.waiting_with_outcome > 0 &&
      note(
        "Waiting referrals that have an outcome, and so were lent on without a review: " +
          `${formatCount(referrals.waiting_with_outcome)}.`,
      ),
    lentOn.length > 0 && loanTable("How they turned out", lentOn, "reviewed"),
    el(
      "p",
      { class: "buttons" },
      listLink("waiting", "Open the referrals that wait"),
      listLink("reviewed", "Open the reviewed decisions"),
    ),
  );
}

export function groupsCard(groups) {
  const rows = groups.map((group) => [
    `${group.column}: ${group.group}`,
    formatCount(group.decisions),
    formatPercent(group.approval_rate),
    formatPercent(group.final_approval_rate),
    formatCount(group.waiting),
  ]);
  const headings = ["Group", "Decisions", "Approved by the model", "After reviews", "Waiting"];
  return card(
    { title: "Protected groups" },
    table(headings, rows, "groups"),
    note(
      "These are counts and rates, with no verdict. A referral that waits counts as not " +
        "approved. Small groups are pooled as (others).",
    ),
  );
}
