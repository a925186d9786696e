/* A labelled CSV through /evaluate/compare. */
import { call } from "./client.js";
import { bars, card, empty, field, fill, load, notice } from "./parts.js";

const { el, table, count, fixed, percent, grid, modelTitle } = Draw;

function inWords(own) {
  const right = `Right on ${percent(own.accuracy)} of rows.`;
  if (!own.positive) return right;
  const [bad, good] = [own.true_positives + own.false_negatives, own.true_negatives + own.false_positives];
  return `${right} Catches ${count(own.true_positives)} of ${count(bad)} defaults, and refuses ${count(own.false_positives)} of ${count(good)} good loans.`;
}

/* The slider steps along the ROC curve's own points, so that its counts are exact. */
function tradeOff(own, policy) {
  const [bad, good] = [own.true_positives + own.false_negatives, own.true_negatives + own.false_positives];
  const points = own.roc.thresholds.map((cutoff, at) => ({
    cutoff: Math.max(cutoff, 0), missed: 1 - own.roc.sensitivity[at], refused: own.roc.false_positive_rate[at],
  })).reverse();
  const first = points.findLastIndex((point) => point.cutoff <= (policy?.decline_from ?? 0.5));
  const slider = el("input", { type: "range", min: 0, max: points.length - 1, value: first, oninput: show });
  const output = el("div");
  function show() {
    const { cutoff, missed, refused } = points[slider.value];
    slider.ariaValueText = percent(cutoff);
    fill(output,
      el("p", {}, "Refusing everyone whose risk is above ", el("b", {}, percent(cutoff)), ":"),
      bars([["Defaults let through", missed, `${count(missed * bad)} of ${count(bad)}`]]),
      bars([["Good loans refused", refused, `${count(refused * good)} of ${count(good)}`]], "calm"),
      policy?.loss && el("p", { class: "muted" }, `At the policy's costs, these mistakes come to ${count(missed * bad * policy.loss + refused * good * policy.margin)}.`));
  }
  show();
  return card("The two kinds of mistake", el("span", { class: "muted" }, modelTitle(own.model)), field("Cut-off", slider), el("div", { class: "trade" }, output));
}

function results(about, { evaluations, notes = [] }) {
  const chief = evaluations.find((own) => !own.against_default);
  return [
    chief.training_rows > chief.training_rows_by_chance && notice(`${count(chief.training_rows)} of these ${count(chief.rows)} rows equal a training row, and about ${count(chief.training_rows_by_chance)} would by chance. The others flatter every model, KNN above all.`),
    chief.unlabelled_rows > 0 && notice(`${count(chief.unlabelled_rows)} rows have no outcome yet, and are left out.`),
    notes.map(notice),
    card("Each model's most probable class", null, Charts.matrices(evaluations, inWords),
      table(["Model", "AUC", "Does it really differ?"], evaluations.map((own) =>
        [modelTitle(own.model), fixed(own.auc), own.against_default?.verdict ?? "This is the default model."]), "words"),
      el("p", { class: "muted" }, `Always guessing the commonest class is right on ${percent(chief.no_information_rate)}. AUC is how often a model ranks a pair of rows the right way round; guessing gives 0.5.`)),
    chief.roc && tradeOff(chief, about.policy),
    card("Ranking and probabilities", null, grid("", chief.roc && Charts.roc(evaluations), Charts.calibration(evaluations))),
  ];
}

export function evaluate(about) {
  const output = el("div", {}, empty("The results will appear here."));
  const take = (file) => file && load(output, async () =>
    results(about, await call(`evaluate/compare?version=${about.version}`, { body: file, type: "text/csv" })));
  const input = el("input", { type: "file", accept: ".csv,.tsv,.txt", onchange: () => take(input.files[0]) });
  const drop = el("div", { class: "drop" }, field(`Drop a CSV file here, or choose one. It needs the scored columns and ${about.target}.`, input));
  for (const name of ["dragover", "dragleave", "drop"]) {
    drop.addEventListener(name, (event) => {
      event.preventDefault();
      drop.classList.toggle("over", name === "dragover");
      if (name === "drop") take((input.files = event.dataTransfer.files)[0]);
    });
  }
  return [card("Evaluate on loans whose outcome you know", null, drop), output];
}
