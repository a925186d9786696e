/** What the Decide page shows beside the form, once every model has answered. */
import { columnLabels, formatMoney, reasonsCard, rulesCard } from "./answer.js";
import { barList, button, card, subtitle } from "./components.js";

const { el, note, table, formatDecimal, formatPercent, modelTitle } = Draw;

const MAX_CLASSES_SHOWN = 5;

/** The cards for the default model's `answer`, and then every model's `answers` in a table. */
export function answerCards(overview, answer, answers) {
  const labels = columnLabels(overview);
  return [
    rulesCard(answer),
    "max_amount" in answer && answer.decision !== "approve" && offerCard(overview, answer, labels),
    reasonsCard(answer, labels),
    card(
      {
        title: "How to read the answer",
        aside: subtitle(`${modelTitle(answer.model)}, ${answer.version}`),
      },
      explanation(overview, answer),
    ),
    card({ title: "What each model says" }, answerTable(overview, answers)),
  ];
}

function offerCard({ policy }, { max_amount: amount }, labels) {
  const text =
    amount == null
      ? "No smaller amount would be approved."
      : [
          `With all else unchanged, the largest "${labels.get(policy.amount)}" to be approved is `,
          el("b", {}, formatMoney(amount, 0)),
          ".",
        ];
  return card({ title: "Counter-offer" }, el("p", {}, text));
}

function explanation({ positive, policy, cutoff_scores: cutoffScores }, answer) {
  if (!positive) {
    return likeliestClasses(answer.probabilities);
  }
  if (!policy) {
    return note("There is no decision without a policy. Set one with: loanmark policy");
  }
  const [approveAbove, declineUpTo] = cutoffScores.map((score) => formatDecimal(score, 0));
  return [
    policyScale(policy, answer.probabilities[positive]),
    note(
      `The policy approves below ${formatPercent(policy.approve_below)} (a score above ` +
        `${approveAbove}), and declines from ${formatPercent(policy.decline_from)} (a score of ` +
        `${declineUpTo} or less). A score of 600 means odds of 50 good loans to 1 default, and ` +
        "every 20 points more double those odds.",
    ),
    note(
      `The likelier outcome is "${answer.prediction}". The decision can differ from that, since ` +
        "it comes from the policy's cut-offs, and then from any warnings and rules.",
    ),
  ];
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
  const ends = ["0%", "Probability of default", "100%"].map((text) => el("span", {}, text));
  return [
    el("div", { class: "scale" }, approveBand, referBand, declineBand, marker),
    el("div", { class: "scale-ends muted" }, ends),
  ];
}

function likeliestClasses(probabilities) {
  const rows = Object.entries(probabilities).map(([label, probability]) => ({
    label,
    length: probability,
    text: formatPercent(probability),
  }));
  rows.sort((a, b) => b.length - a.length);
  return [barList(rows.slice(0, MAX_CLASSES_SHOWN), "calm"), note("The likeliest classes.")];
}

function answerTable({ positive, policy, default_model: defaultModel }, answers) {
  const headings = positive
    ? ["Model", "Likelier outcome", `Probability of ${positive}`]
    : ["Model", "Prediction", "Probability"];
  const rows = answers.map(({ model, prediction, probabilities, decision }) => [
    model === defaultModel ? `${modelTitle(model)} (in use)` : modelTitle(model),
    prediction,
    formatPercent(probabilities[positive ?? prediction]),
    ...(policy ? [decision] : []),
  ]);
  return table(policy ? [...headings, "Would decide"] : headings, rows);
}

/** The request as a curl command. */
export function curlCard(command) {
  // Browsers offer the clipboard only over HTTPS and on localhost.
  const copyButton =
    navigator.clipboard && button("Copy", () => navigator.clipboard.writeText(command));
  const title = { title: "The same request with curl", aside: copyButton };
  return card(title, el("pre", { tabindex: 0 }, command));
}
