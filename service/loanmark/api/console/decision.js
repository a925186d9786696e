/** One recorded decision: the answer, the applicant, the reviews, and a form to add one. */
import { addressOf } from "./address.js";
import { DECISION_LABELS, answerSummary, columnLabels, reasonsCard, rulesCard } from "./answer.js";
import { fetchJson } from "./client.js";
import {
  card,
  errorPanel,
  field,
  formatTimestamp,
  notice,
  setContent,
  stat,
  statRow,
  subtitle,
} from "./components.js";

const { el, note, table, modelTitle } = Draw;

const OFFICER_STORAGE_NAME = "loanmark-officer";

/** The page for the decision with this ID. `listParameters` lead back to the list. */
export async function decisionPage(id, live, listParameters) {
  const path = `decisions/${encodeURIComponent(id)}`;
  const backLink = el("a", { href: addressOf("decisions", listParameters) }, "Back to the list");
  let record;
  try {
    record = await fetchJson(path);
  } catch (error) {
    if (error.status !== 404) {
      throw error;
    }
    return [el("p", {}, backLink), errorPanel(error)];
  }

  const labels = columnLabels(live);
  const reviews = el("div", { role: "status" });
  setContent(reviews, reviewHistory(record));
  const form = reviewForm(path, record, (latest) => setContent(reviews, reviewHistory(latest)));
  const left = [answerCard(record, live), rulesCard(record), reasonsCard(record, labels)];
  const right = [card({ title: "Review" }, reviews, form), applicantCard(record, labels)];
  return [
    el("p", {}, backLink),
    el("h1", {}, `Application ${record.id}`),
    el("div", { class: "split even" }, el("div", {}, left), el("div", {}, right)),
  ];
}

function answerCard(record, live) {
  const { model, version, decided_at: time, probabilities, outcome, outcome_date: date } = record;
  const about = `${modelTitle(model)}, ${version}, ${formatTimestamp(time)} UTC`;
  // An earlier version may have had other classes than the live one.
  const positive = live.positive in probabilities ? live.positive : null;
  return card(
    { title: "The model's answer", aside: subtitle(about) },
    answerSummary(record, positive),
    el("p", {}, outcome ? `Outcome: ${outcome}${date ? `, on ${date}` : ""}` : "No outcome yet."),
  );
}

function applicantCard({ applicant, context }, labels) {
  const rowsOf = (fields) =>
    Object.entries(fields).map(([name, value]) => [
      labels.get(name) ?? name,
      String(value ?? "blank"),
    ]);
  return card(
    { title: "Applicant" },
    table(["Field", "Value"], rowsOf(applicant)),
    // It stays shut until asked for, since it may hold protected traits.
    Object.keys(context).length > 0 &&
      el(
        "details",
        {},
        el("summary", {}, "Context, not scored"),
        table(["Field", "Value"], rowsOf(context)),
      ),
  );
}

function reviewHistory({ reviews, final_decision: finalDecision }) {
  const items = reviews.map(({ decision, officer, note: text, reviewed_at: time }) =>
    el(
      "li",
      {},
      el("b", { class: decision }, DECISION_LABELS[decision]),
      ` by ${officer}, ${formatTimestamp(time)} UTC`,
      text && el("p", { class: "review-note" }, text),
    ),
  );
  return [
    statRow(stat("Final decision", DECISION_LABELS[finalDecision], finalDecision)),
    items.length > 0 ? el("ul", { class: "rules" }, items) : note("Nobody has reviewed it yet."),
  ];
}

/** The form that adds a review. `onRecord` is given the record whenever it has been read again. */
function reviewForm(path, record, onRecord) {
  const officer = el("input", { required: true, maxlength: 200 });
  officer.value = sessionStorage.getItem(OFFICER_STORAGE_NAME) ?? "";
  const noteInput = el("textarea", { rows: 3, maxlength: 10_000 });
  const messages = el("div");
  const decisionButton = (decision, text) =>
    el("button", { type: "button", class: decision, onclick: () => submit(decision) }, text);
  const form = el(
    "form",
    { class: "review", onsubmit: (event) => event.preventDefault() }, // Enter decides nothing
    field("Officer", officer),
    field("Note", noteInput),
    el(
      "div",
      { class: "buttons" },
      decisionButton("approve", "Approve"),
      decisionButton("decline", "Decline"),
    ),
    messages,
    note("A review is added to the record, and cannot be taken back. The latest one is final."),
  );
  let reviewsSeen = record.reviews.length;
  let isSending = false;

  /** Reads the record again, and says whether it has a review that was not yet on screen. */
  async function hasNewReview() {
    const latest = await fetchJson(path);
    const isNew = latest.reviews.length > reviewsSeen;
    reviewsSeen = latest.reviews.length;
    onRecord(latest);
    return isNew;
  }

  async function submit(decision) {
    if (isSending || !form.reportValidity()) {
      return;
    }
    isSending = true;
    sessionStorage.setItem(OFFICER_STORAGE_NAME, officer.value);
    const review = { decision, officer: officer.value.trim(), note: noteInput.value || null };
    setContent(messages, note("Sending…"));
    try {
      // Another officer's review, or one of ours whose reply was lost, must be seen first.
      if (await hasNewReview()) {
        setContent(messages, notice("A review has come in meanwhile, so this one was not sent."));
      } else {
        await fetchJson(`${path}/reviews`, { body: JSON.stringify(review) });
        noteInput.value = "";
        await hasNewReview();
        setContent(messages);
      }
    } catch (error) {
      setContent(
        messages,
        errorPanel(error, () => submit(decision)),
      );
    }
    isSending = false;
  }

  return form;
}
