/** The Decisions page: the list of recorded decisions, which opens on the referrals that wait. */
import { addressOf, goTo, withQuery } from "./address.js";
import { DECISION_LABELS } from "./answer.js";
import { fetchJson } from "./client.js";
import { card, emptyState, field, formatTimestamp, loadInto } from "./components.js";
import { decisionPage } from "./decision.js";
import { versionOptions } from "./versions.js";

const { el, table, formatDecimal } = Draw;

const PAGE_SIZE = 25;
/** The lists that can be shown, by their name in the address, with the filters of /decisions. */
const LISTS = new Map([
  ["waiting", { title: "Referrals that wait", filters: { decision: "refer", reviewed: false } }],
  ["all", { title: "All decisions", filters: {} }],
  ["approve", { title: "Approved by the model", filters: { decision: "approve" } }],
  ["refer", { title: "Referred by the model", filters: { decision: "refer" } }],
  ["decline", { title: "Declined by the model", filters: { decision: "decline" } }],
  ["reviewed", { title: "Reviewed by an officer", filters: { reviewed: true } }],
]);

/** The page: the list or, where the address has an `id`, that decision. */
export function decisionsPage({ live, parameters }) {
  const { id, ...listParameters } = parameters;
  if (id) {
    return decisionPage(id, live, listParameters);
  }
  const show = LISTS.has(parameters.show) ? parameters.show : "waiting";
  const results = el("div");
  loadInto(results, () => decisionList(show, parameters));
  const forms = el("div", { class: "forms" }, filterForm(show, live, parameters), lookUpForm());
  return [card({ title: "Decisions" }, forms), results];
}

function filterForm(show, live, { version, since, until }) {
  const listOptions = [...LISTS].map(([name, { title }]) =>
    el("option", { value: name, selected: name === show }, title),
  );
  const anyVersion = el("option", { value: "" }, "Any");
  const sinceInput = el("input", { name: "since", type: "date", value: since });
  const untilInput = el("input", { name: "until", type: "date", value: until });
  const form = el(
    "form",
    { class: "inline" },
    field("List", el("select", { name: "show" }, listOptions)),
    field("Version", el("select", { name: "version" }, anyVersion, versionOptions(live, version))),
    field("From (UTC)", sinceInput),
    field("Before (UTC)", untilInput),
    el("button", {}, "Show"),
  );
  form.addEventListener("input", () => {
    const isEmptyPeriod = untilInput.value && untilInput.value <= sinceInput.value;
    untilInput.setCustomValidity(isEmptyPeriod ? '"Before" must be later than "From".' : "");
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    goTo("decisions", Object.fromEntries(new FormData(form)));
  });
  return form;
}

function lookUpForm() {
  const input = el("input", { required: true, autocomplete: "off" });

  function open(event) {
    event.preventDefault();
    goTo("decisions", { id: input.value.trim() });
  }

  const attributes = { class: "inline", onsubmit: open };
  return el("form", attributes, field("Application ID", input), el("button", {}, "Find"));
}

async function decisionList(show, parameters) {
  const { title, filters } = LISTS.get(show);
  const { version, since, until, cursor } = parameters;
  const query = { ...filters, version, since, until, cursor, limit: PAGE_SIZE };
  const { decisions, next } = await fetchJson(withQuery("decisions", query));
  if (decisions.length === 0) {
    const text = show === "waiting" ? "No referral is waiting." : "No decision matches.";
    const allLink = el(
      "a",
      { href: addressOf("decisions", { show: "all" }) },
      "Show all decisions",
    );
    return card({ title }, emptyState([text, " ", show !== "all" && allLink]));
  }
  const headings = ["ID", "Time (UTC)", "Model's decision", "Score", "First reason", "Review"];
  const rows = decisions.map((record) => listRow(record, parameters));
  const pageLink = (text, position) =>
    el("a", { href: addressOf("decisions", { ...parameters, cursor: position }) }, text);
  return card(
    { title },
    table(headings, rows, "words decisions"),
    el(
      "p",
      { class: "buttons" },
      cursor && pageLink("Newest", null),
      next && pageLink("Older", next),
    ),
  );
}

function listRow(record, listParameters) {
  const { id, decision, rules = [], warnings, reasons, reviews } = record;
  const firstReason = reasons?.[0]?.text ?? reasons?.[0]?.feature;
  const review = reviews.at(-1);
  return [
    el("a", { href: addressOf("decisions", { ...listParameters, id }) }, id),
    formatTimestamp(record.decided_at),
    el("span", { class: decision }, DECISION_LABELS[decision]),
    formatDecimal(record.score, 0),
    decision === "approve" ? "" : (rules[0]?.text ?? warnings[0]?.message ?? firstReason),
    review && [
      el("span", { class: review.decision }, DECISION_LABELS[review.decision]),
      ` by ${review.officer}`,
    ],
  ];
}
