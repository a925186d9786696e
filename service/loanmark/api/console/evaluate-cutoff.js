/** The cut-off of the Evaluate page. The service is asked afresh for each one that is chosen. */
import { card, emptyState, field, loadInto, setRemark, subtitle } from "./components.js";
import { readNumber, writeNumber } from "./typed-numbers.js";

const { el, note, grid, formatCount, formatPercent } = Draw;
const { confusionMatrices, rocCurves, calibrationCurves } = PerformanceCharts;

/** How long the cut-off must rest before the file is sent again. */
const PAUSE_MS = 250;

/** The card. `cutoff` has the `text` of a percentage to start at, and hears of each new one. */
export function cutoffCard({ version, policy }, upload, cutoff) {
  const usual = Number((100 * (policy?.decline_from ?? 0.5)).toFixed(1));
  const start = cutoff.text && isPercentage(Number(cutoff.text)) ? Number(cutoff.text) : usual;
  const box = el("input", { value: writeNumber(start), inputmode: "decimal", autocomplete: "off" });
  const slider = el("input", { type: "range", min: 0, max: 100, step: 0.5, value: start });
  const output = el("div", { class: "at-cutoff" });
  let latestChoice;

  function show(percentage, { isFirst = false } = {}) {
    const thisChoice = (latestChoice = Symbol());
    // The page keeps its height, so that it does not jump under the slider.
    output.style.minHeight = `${output.offsetHeight}px`;
    loadInto(output, async () => {
      if (percentage == null) {
        return emptyState("Enter a cut-off to see its results.");
      }
      await new Promise((resolve) => setTimeout(resolve, isFirst ? 0 : PAUSE_MS));
      if (thisChoice !== latestChoice || !output.isConnected) {
        return null;
      }
      if (!isFirst) {
        cutoff.onChange(String(percentage));
      }
      const threshold = Number((percentage / 100).toPrecision(15)); // 0.07, not 0.07000000000000001
      const { evaluations } = await upload.post("evaluate/compare", { threshold });
      return resultsAt(percentage, evaluations);
    });
  }

  function readBox() {
    const { value, fault } = readNumber(box.value.trim(), "%");
    const isValid = !fault && isPercentage(value);
    box.ariaInvalid = isValid ? null : "true";
    setRemark(box, isValid ? "" : `Enter a number from 0 to 100, such as ${writeNumber(12.5)}`);
    if (isValid) {
      slider.value = value;
    }
    show(isValid ? value : null);
  }

  box.addEventListener("input", readBox);
  slider.addEventListener("input", () => {
    box.value = writeNumber(Number(slider.value));
    readBox();
  });
  show(start, { isFirst: true });
  return card(
    { title: "At one cut-off", aside: subtitle(version) },
    el("div", { class: "cutoff" }, field("Cut-off (%)", box), field("Move the cut-off", slider)),
    policy &&
      note(
        `The policy declines from ${formatPercent(policy.decline_from)}. This cut-off is only a ` +
          "trial: it has no referrals or rules, and does not change the policy.",
      ),
    output,
  );
}

function isPercentage(value) {
  return value >= 0 && value <= 100;
}

function resultsAt(percentage, evaluations) {
  const [{ roc, no_information_rate: guessingAccuracy }] = evaluations;
  return [
    el(
      "p",
      { role: "status" },
      ["Refusing every loan whose risk is above ", el("b", {}, `${percentage}%`), ". "],
      `Always guessing is right on ${formatPercent(guessingAccuracy)}.`,
    ),
    confusionMatrices(evaluations, matrixCaption),
    grid([roc && rocCurves(evaluations), calibrationCurves(evaluations)]),
  ];
}

function matrixCaption(evaluation) {
  const { true_positives: caught, false_positives: refused, sensitivity, accuracy } = evaluation;
  const share = sensitivity == null ? "" : ` (${formatPercent(sensitivity)})`;
  return (
    `Defaults caught: ${formatCount(caught)}${share}. Good loans refused: ` +
    `${formatCount(refused)}. Right on ${formatPercent(accuracy)}.`
  );
}
