/** The Decide page, a loan frontend in small: a form built from /models, answered by /predict. */
import { RequestError, curlCommand, fetchJson } from "./client.js";
import {
  answerSummary,
  barList,
  button,
  card,
  cautionNotices,
  errorNotice,
  field,
  notice,
  reasonBars,
  setContent,
  setRemark,
  subtitle,
} from "./components.js";

const { el, note, table, formatPercent, modelTitle } = Draw;

const NUMBER_PATTERN = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const TYPING_PAUSE_MS = 120;
const MAX_CLASSES_SHOWN = 5;

/** The last applicant who got an answer. The form starts from them when it is built again. */
let lastApplicant = null;

/** The page: the applicant's form beside the answer, which follows as the user types. */
export function decidePage(overview) {
  const form = new ApplicantForm(overview.features);
  const errorPanel = el("div");
  const answerPanel = el("div", { "aria-live": "polite" });
  const curlPanel = el("pre", { tabindex: 0 });
  let latestRequest = 0;

  function showAnswers(applicant, answers) {
    curlPanel.textContent = curlCommand("predict", JSON.stringify(applicant));
    form.showRemarks({ warnings: answers[0].warnings });
    setContent(errorPanel);
    setContent(answerPanel, answerCards(overview, answers));
    answerPanel.classList.remove("stale");
  }

  function showError(error) {
    form.showRemarks({ errors: error.fieldErrors });
    setContent(errorPanel, errorNotice(error));
    answerPanel.classList.add("stale");
  }

  async function updateAnswer() {
    latestRequest += 1;
    const thisRequest = latestRequest;
    const { applicant, errors } = form.read();
    if (errors.length > 0) {
      showError(new RequestError("Correct the marked fields to get an answer.", errors));
      return;
    }

    const { answers, error, liveVersionChanged } = await predict(overview, applicant);
    if (thisRequest !== latestRequest) {
      return;
    }
    if (answers) {
      lastApplicant = applicant;
    }
    if (liveVersionChanged) {
      rebuildPage();
    } else if (error) {
      showError(error);
    } else {
      showAnswers(applicant, answers);
    }
  }

  function startFrom(applicant) {
    form.write(applicant);
    updateAnswer();
  }

  form.element.addEventListener("input", debounce(updateAnswer, TYPING_PAUSE_MS));
  startFrom({ ...overview.example, ...lastApplicant });

  const resetButton = button("Reset to typical values", () => startFrom(overview.example));
  const applicantCard = card(
    { title: "Applicant", aside: resetButton },
    form.element,
    note("The answer follows as you type. Nothing here is stored."),
  );
  const results = el("div", {}, errorPanel, answerPanel, curlCard(curlPanel));
  return [cautionNotices(overview), el("div", { class: "split" }, applicantCard, results)];
}

/**
 * Every model's `answers` for an applicant, or else the `error`.
 *
 * `liveVersionChanged` is true when another version has gone live since the form was built. Its
 * columns may differ, so that can also be the cause of an error.
 */
async function predict(overview, applicant) {
  const body = JSON.stringify(applicant);
  try {
    const requests = overview.models.map(({ name }) =>
      fetchJson(`predict?model=${name}`, { body }),
    );
    const answers = await Promise.all(requests);
    const liveVersionChanged = answers.some(({ version }) => version !== overview.version);
    return { answers, liveVersionChanged };
  } catch (error) {
    const live = await fetchJson("models").catch(() => overview);
    return { error, liveVersionChanged: live.version !== overview.version };
  }
}

/** Has console.js build the page again, from the version that is live now. */
function rebuildPage() {
  dispatchEvent(new Event("hashchange"));
}

/** A function that calls `action` once it has not itself been called for `delayMs`. */
function debounce(action, delayMs) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, delayMs);
  };
}

// The form

/** A form with an input for each of a version's features. */
class ApplicantForm {
  constructor(features) {
    this.features = features;
    this.inputs = new Map(features.map((feature) => [feature.name, featureInput(feature)]));
    const fields = features.map(({ name, label, unit }) =>
      field(`${label ?? name}${unit ? ` (${unit})` : ""}`, this.inputs.get(name)),
    );
    this.element = el("form", { class: "fields" }, fields);
    this.element.addEventListener("submit", (event) => event.preventDefault());
  }

  /** The `applicant` as typed, and the `errors` of fields that should hold a number but do not. */
  read() {
    const values = new Map();
    const errors = [];
    for (const { name, type, missing_codes: codes = [] } of this.features) {
      const text = this.inputs.get(name).value.trim();
      if (text === "") {
        values.set(name, null);
      } else if (type !== "number" || codes.includes(text)) {
        values.set(name, text);
      } else if (isNumber(text)) {
        values.set(name, Number(text));
      } else {
        errors.push({ field: name, message: "Enter a number, such as 1250.5" });
      }
    }
    return { applicant: Object.fromEntries(values), errors };
  }

  /** Puts an applicant's values in the inputs. */
  write(applicant) {
    for (const [name, input] of this.inputs) {
      input.value = applicant[name] ?? "";
    }
  }

  /** Shows each field's error or warning beneath it, and clears the other fields' remarks. */
  showRemarks({ errors = [], warnings = [] }) {
    for (const [name, input] of this.inputs) {
      const error = errors.find(({ field }) => field === name);
      const warning = warnings.find(({ feature }) => feature === name);
      input.ariaInvalid = Boolean(error);
      setRemark(input, error?.message ?? warning?.message ?? "");
    }
  }
}

function featureInput(feature) {
  if (feature.type === "number") {
    return el("input", { inputmode: "decimal", autocomplete: "off", placeholder: "blank" });
  }
  if (feature.type === "date") return el("input", { type: "date" });
  const options = feature.categories.map((name) => el("option", { value: name }, name));
  return el("select", {}, options, el("option", { value: "" }, "(blank)"));
}

function isNumber(text) {
  return NUMBER_PATTERN.test(text) && Number.isFinite(Number(text));
}

// The answer

/** The default model's answer and reasons, and then every model's answer in a table. */
function answerCards(overview, answers) {
  const answer = answers.find(({ model }) => model === overview.default_model);
  return [
    mainAnswerCard(overview, answer),
    answer.reasons && card({ title: "What raises the risk" }, reasonBars(answer.reasons)),
    card({ title: "What each model says" }, answerTable(overview, answers)),
  ];
}

function mainAnswerCard(overview, answer) {
  const consequence = overview.policy ? ", so this applicant is referred" : "";
  return card(
    { title: "Answer", aside: subtitle(`${modelTitle(answer.model)}, ${answer.version}`) },
    answerSummary(answer, overview.positive),
    probabilityDetails(overview, answer.probabilities),
    answer.warnings.length > 0 && notice(`Some values are unlike any in training${consequence}.`),
  );
}

function probabilityDetails({ positive, policy }, probabilities) {
  if (policy) {
    return policyScale(policy, probabilities[positive]);
  }
  if (positive) {
    return note("There is no decision without a policy. Set one with: loanmark policy");
  }
  return likeliestClasses(probabilities);
}

/** The policy's three bands from 0% to 100%, with a marker at the applicant's risk. */
function policyScale({ approve_below: approveBelow, decline_from: declineFrom }, risk) {
  const approveBand = el("span", { class: "approve-band" });
  const referBand = el("span", { class: "refer-band" });
  const declineBand = el("span", { class: "decline-band" });
  const marker = el("span", { class: "marker" });
  approveBand.style.width = `${100 * approveBelow}%`;
  referBand.style.width = `${100 * (declineFrom - approveBelow)}%`;
  marker.style.left = `${100 * risk}%`;
  return [
    el("div", { class: "scale" }, approveBand, referBand, declineBand, marker),
    note(
      `The policy approves below ${formatPercent(approveBelow)} ` +
        `and declines from ${formatPercent(declineFrom)}.`,
    ),
  ];
}

function likeliestClasses(probabilities) {
  const rows = Object.entries(probabilities).map(([label, probability]) => ({
    label,
    length: probability,
    text: formatPercent(probability),
  }));
  rows.sort((a, b) => b.length - a.length);
  return barList(rows.slice(0, MAX_CLASSES_SHOWN), "calm");
}

function answerTable({ positive, policy }, answers) {
  const headings = ["Model", "Prediction", positive ? `Probability of ${positive}` : "Probability"];
  if (policy) {
    headings.push("Decision");
  }
  const rows = answers.map(({ model, prediction, probabilities, decision }) => {
    const cells = [
      modelTitle(model),
      prediction,
      formatPercent(probabilities[positive ?? prediction]),
    ];
    return policy ? [...cells, decision] : cells;
  });
  return table(headings, rows);
}

function curlCard(curlPanel) {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  const copyButton =
    navigator.clipboard &&
    button("Copy", () => navigator.clipboard.writeText(curlPanel.textContent));
  return card({ title: "The same request with curl", aside: copyButton }, curlPanel);
}
