/* Recorded decisions: /monitor, and one at a time by ID. */
import { call } from "./client.js";
import { card, empty, field, load, notice, reasons, stat, verdict } from "./parts.js";

const { GOOD, BAD, REFER, el, table, count, percent, named, plot, figure, grid } = Draw;
const KINDS = { approve: ["Approved", GOOD], refer: ["Referred", REFER], decline: ["Declined", BAD] };

const byMonth = (months) => figure("Decisions by month", null, plot(
  Object.entries(KINDS).map(([kind, [name, color]]) => ({
    type: "bar", name, marker: { color }, width: Math.min(0.7, 0.15 * months.length), y: months.map((month) => month[kind]), hoverinfo: "y+name",
  })), { x: named(months.map((own) => own.month)), barmode: "stack", height: 320 }));

function drift(all) {
  const worst = all.sort((a, b) => b.psi / b.limit - a.psi / a.limit).slice(0, 15).reverse(), y = worst.map((_, at) => at);
  return figure("Drift from training", "A bar past its mark is more than chance.", plot([
    { type: "bar", orientation: "h", y, x: worst.map((own) => own.psi), marker: { color: worst.map((own) => (own.alarm ? BAD : GOOD)) }, hoverinfo: "x" },
    { mode: "markers", y, x: worst.map((own) => own.limit), marker: { symbol: "line-ns-open", size: 12, color: "#1b2733" }, hoverinfo: "x" },
  ], { x: { title: "Population stability index" }, y: named(worst.map((own) => own.feature)), height: 300 }));
}

function results({ decisions, months, alarms, outcomes, ...found }) {
  if (!decisions.total) return card("Decisions", null, empty(`${found.version} has no recorded decisions in this period. They are stored by POST /decisions.`));
  const gap = outcomes.p_value < 0.05 ? "The gap is more than chance would explain." : "The gap is within chance.";
  return [
    alarms.length > 0 && notice(alarms.join("\n")),
    card("Decisions", null,
      el("div", { class: "stats" }, stat("Recorded", count(decisions.total)),
        Object.entries(KINDS).map(([kind, [name]]) => stat(name, percent(decisions[kind] / decisions.total, 0), kind))),
      grid("", byMonth(months), drift([found.score_drift, ...found.drift]))),
    card("Outcomes", null, el("p", { class: "muted" }, outcomes.note), outcomes.evaluation ? [
      el("div", { class: "stats" }, stat("Defaults observed", count(outcomes.observed_defaults)), stat("Defaults expected", count(outcomes.expected_defaults))),
      el("p", {}, gap),
      grid("", Charts.calibration([outcomes.evaluation]), outcomes.evaluation.roc && Charts.roc([outcomes.evaluation])),
    ] : empty("No outcomes are in yet. They are attached by POST /outcomes.")),
  ];
}

async function stored(id) {
  const record = await call(`decisions/${encodeURIComponent(id)}`);
  const { positive } = await call(`models?version=${record.version}`);
  return el("div", { class: "split" },
    el("div", {}, verdict(record, positive), reasons(record), record.warnings.map((own) => notice(own.message)),
      el("p", {}, `Decided ${record.decided_at.slice(0, 16).replace("T", " ")} UTC by ${record.version}. Outcome: ${record.outcome ?? "not known"}.`)),
    table(["Field", "Value"], Object.entries(record.applicant).map(([name, value]) => [name, value ?? "blank"])));
}

function form(action, onsubmit, ...fields) {
  const submit = (event) => (event.preventDefault(), onsubmit());
  return el("form", { class: "inline", onsubmit: submit }, fields, el("button", { class: "primary" }, action));
}

export function monitor(about) {
  const [summary, one] = [el("div"), el("div")];
  const version = el("select", {}, about.versions.map((name) => el("option", { selected: name === about.version }, name)));
  const [since, until] = [el("input", { type: "date" }), el("input", { type: "date" })];
  const id = el("input", { required: true, autocomplete: "off" });
  const show = () => load(summary, async () => {
    if (version.value === about.version && !about.policy) {
      return card("Decisions", null, empty(`${about.version} has no policy, so it makes no decisions. Set one with: loanmark policy`));
    }
    const query = Object.entries({ version, since, until }).map(([name, input]) => [name, input.value]);
    return results(await call(`monitor?${new URLSearchParams(query.filter(([, value]) => value))}`));
  });
  show();
  return [
    form("Show", show, field("Version", version), field("From", since), field("Before", until)),
    summary,
    card("Look up a decision", null, form("Look up", () => load(one, () => stored(id.value.trim())), field("Decision ID", id)), one),
  ];
}
