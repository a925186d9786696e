/** The Monitor page: a filter, and what /monitor says of the decisions that match it. */
import { addressOf, rememberParameters, withQuery } from "./address.js";
import { fetchJson, LONG_TIMEOUT_SECONDS } from "./client.js";
import { card, emptyState, field, loadInto, notice, subtitle } from "./components.js";
import { counted, promotionNotice } from "./figures.js";
import { challengerCard } from "./monitor-challenger.js";
import { decisionsCard, groupsCard, reviewsCard } from "./monitor-decisions.js";
import { outcomesCard, vintagesCard } from "./monitor-outcomes.js";
import { chosenVersion, versionOptions } from "./versions.js";

const { el } = Draw;

const LABELS = {
  version: "Version",
  since: "From (UTC)",
  until: "Before (UTC)",
  challenger: "Challenger",
};
const CHECK_TITLES = { drift: "Drift", defaults: "Defaults" };
const STATUS_TITLES = { alarm: "alarm", too_few: "too few to judge", clear: "clear" };

export async function monitorPage({ live, parameters, signal }) {
  const { versions } = await fetchJson("versions");
  const results = el("div");
  const { version, since, until, challenger } = parameters;
  const form = filterForm(parameters, live, versions);

  function show(filter) {
    loadInto(results, () => monitorResults(filter, live, versions));
  }

  form.addEventListener("input", () => {
    loadInto(results, () => emptyState('Press "Show" to apply the filter.'));
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const filter = Object.fromEntries(new FormData(form));
    rememberParameters(filter);
    show(filter);
  });
  show({ version, since, until, challenger });
  return [promotionNotice({ live, signal }), card({ title: "Monitor" }, form), results];
}

function filterForm({ version, since, until, challenger }, live, versions) {
  const withPolicy = versions.filter((summary) => summary.policy).map((summary) => summary.version);
  const select = (name, firstTitle, options) =>
    field(LABELS[name], el("select", { name }, el("option", { value: "" }, firstTitle), options));
  const date = (name, value) => field(LABELS[name], el("input", { name, type: "date", value }));
  return el(
    "form",
    { class: "inline" },
    select("version", "All with the live model", versionOptions(live, version)),
    date("since", since),
    date("until", until),
    select("challenger", "None", versionOptions({ ...live, versions: withPolicy }, challenger)),
    el("button", { class: "primary" }, "Show"),
  );
}

async function monitorResults(filter, live, versions) {
  const overview = await chosenVersion({ live, parameters: filter });
  if (!overview.positive) {
    return emptyState(
      `${overview.version} has ${overview.classes.length} classes. Only a version with two ` +
        "makes decisions, so there is nothing to monitor.",
    );
  }
  const summary = await fetchSummary(filter);
  const elsewhere = otherVersionsNotice(summary, filter, versions);
  if (summary.decisions.total === 0) {
    const cause = overview.policy
      ? "They are recorded on the Decide page, or by POST /decisions."
      : `${overview.version} has no policy, so it makes none. Set one with: loanmark policy`;
    const text = `There are no recorded decisions by ${coverage(summary, filter)}. ${cause}`;
    return [elsewhere, emptyState(text)];
  }
  return [
    elsewhere,
    checksCard(summary, filter),
    summary.challenger && challengerCard(summary.challenger),
    decisionsCard(summary),
    outcomesCard(summary.outcomes, summary.checks.defaults),
    vintagesCard(summary.vintages),
    reviewsCard(summary.overrides, filter),
    summary.groups.length > 0 && groupsCard(summary.groups),
  ];
}

/** The reply of /monitor. A refusal names the form's fields, and not those of the query. */
async function fetchSummary(filter) {
  try {
    return await fetchJson(withQuery("monitor", filter), { timeoutSeconds: LONG_TIMEOUT_SECONDS });
  } catch (error) {
    if (error.fieldErrors?.length > 0) {
      error.message = error.fieldErrors.map(faultInFormWords).join("\n");
    }
    throw error;
  }
}

function faultInFormWords({ field: name, message }) {
  if (message.includes("later than since")) {
    return `"${LABELS.until}" must be later than "${LABELS.since}".`;
  }
  const isDate = name === "since" || name === "until";
  return `"${LABELS[name]}" ${isDate ? "needs a date such as 2020-01-31." : message}`;
}

/** The versions and the period that a reply covers. */
function coverage({ versions }, { since, until }) {
  const names = [...new Set(versions.map(({ version }) => version))].join(", ");
  const period = [since && `from ${since}`, until && `before ${until}`].filter(Boolean);
  return period.length > 0 ? `${names}, ${period.join(" and ")} (UTC)` : names;
}

/** Where the period's other decisions are, as after the promotion of a new model. */
function otherVersionsNotice({ other_versions: others }, { since, until }, versions) {
  const places = others.map(({ version, identity, decisions }, index) => {
    const kept = versions.find((summary) => summary.identity === identity);
    const href = kept
      ? addressOf("monitor", { version: kept.version, since, until })
      : addressOf("decisions", { show: "all", version, since, until });
    return [
      index > 0 && "; ",
      el("a", { href }, `${counted(decisions, "decision")} by ${version}`),
      !kept && ", a version that is no longer in the models folder",
    ];
  });
  const sentence = ["Made by other versions, and not counted here: ", places, "."];
  return others.length > 0 && notice(sentence);
}

/** Each check's verdict. The note of one that has raised an alarm holds its alarms. */
function checksCard(summary, filter) {
  const checks = Object.entries(summary.checks).map(([name, { status, note }]) =>
    el(
      "p",
      { class: `monitor-check ${status}` },
      el("b", {}, `${CHECK_TITLES[name]}: ${STATUS_TITLES[status]}`),
      note,
    ),
  );
  const count = counted(summary.decisions.total, "decision");
  const aside = subtitle(`${count} by ${coverage(summary, filter)}`);
  return card({ title: "Checks", aside }, checks);
}
