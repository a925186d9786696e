/** A version's policy on the Models page: its cut-offs, its rules, and what they did. */
import { card, notice } from "./components.js";

const { el, note, table, formatCount, formatDecimal, formatPercent } = Draw;

/** The card. `strategyChart` shows what each cut-off would do. */
export function policyCard(overview, strategyChart) {
  const { version, policy, policy_notes: notes, rule_results: rules } = overview;
  const summary = policy
    ? `${describeCutoffs(policy)}, and refers any applicant with a warning.`
    : `${version} has no policy, so it makes no decisions. ` +
      `Set one with: loanmark policy --version ${version}`;
  return card(
    { title: `The policy of ${version}` },
    el("p", {}, summary, policy && describeCosts(policy) && ` ${describeCosts(policy)}.`),
    notes.map(notice),
    resultsTable(overview.policy_results),
    rules.length > 0 && [el("h3", {}, "Rules, on the past loans"), rulesTable(rules)],
    strategyChart,
  );
}

export function describeCutoffs({ approve_below: approveBelow, decline_from: declineFrom }) {
  return (
    `Approves below a risk of ${formatPercent(approveBelow)}, ` +
    `declines from ${formatPercent(declineFrom)}`
  );
}

/** What a loan loses or earns, or null if the policy does not say. */
export function describeCosts({ loss, margin, amount, ...policy }) {
  if (policy.loss_share && policy.margin_share) {
    const [lost, earned] = [policy.loss_share, policy.margin_share].map(formatShare);
    return `A default loses ${lost} of ${amount}, and a good loan earns ${earned}`;
  }
  if (loss && margin) {
    const [lost, earned] = [loss, margin].map((sum) => sum.toLocaleString("en-US"));
    return `A default loses ${lost}, and a good loan earns ${earned}`;
  }
  return null;
}

function formatShare(share) {
  return formatPercent(share);
}

export function describeRule({ decision, condition }) {
  return `${decision === "decline" ? "Decline" : "Refer"} if ${condition}`;
}

/** The results out of fold and on any held-out rows, one above the other. */
function resultsTable(results) {
  if (!results) {
    return note("This version was saved without held-out results under a policy.");
  }
  const { decisions } = results.out_of_fold;
  const headings = ["", "Loans", "Defaults", "Expected defaults"];
  if (decisions) {
    headings.push("Approved", "Referred", "Declined", "Default rate of the approved");
  }
  if (decisions?.profit != null) {
    headings.push("Profit per applicant");
  }
  const rows = [["Out of fold", ...resultCells(results.out_of_fold)]];
  if (results.held_out) {
    rows.push(["Held out", ...resultCells(results.held_out)]);
  }
  return [
    table(headings, rows, "results"),
    note("Out of fold, each training row is scored by a model that was fitted without it."),
  ];
}

function resultCells({ rows, defaults, expected_defaults: expected, decisions }) {
  const cells = [rows, defaults, expected].map(formatCount);
  if (decisions) {
    const { approved, referred, declined, default_rate: defaultRate, profit } = decisions;
    cells.push(...[approved, referred, declined, defaultRate].map(formatShare));
    if (profit != null) {
      cells.push(formatDecimal(profit, 2));
    }
  }
  return cells;
}

function rulesTable(rules) {
  const rows = rules.map((rule) => [
    describeRule(rule),
    rule.code ? `${rule.text} (${rule.code})` : rule.text,
    rule.rows == null
      ? "could not be tested"
      : `${formatCount(rule.caught)} of ${formatCount(rule.rows)}`,
    formatCount(rule.defaults),
    formatCount(rule.unchecked),
  ]);
  const headings = ["Rule", "Reason given", "Caught", "Defaults among them", "Blank, so unchecked"];
  return table(headings, rows, "rule-results");
}
