/**
 * Charts of how well the models predict: confusion matrices, ROC curves and calibration.
 *
 * `evaluations` is always a list of measured figures, each with the name of its `model`.
 */
const PerformanceCharts = (() => {
  const { GOOD, BAD, GREY, BLUES, PERCENT_AXIS, el, figure, grid, indices, pluck, sum } = Draw;
  const { formatCount, formatDecimal, modelTitle } = Draw;
  const { plot, plotLabel, categoryAxis, seriesColor, seriesLine } = Draw;

  const MAX_CLASSES_IN_TABLE = 5;
  const MAX_CLASSES_SIDE_BY_SIDE = 2;

  /** Every model's confusion matrix. `captionOf` gives the caption for an evaluation. */
  function confusionMatrices(evaluations, captionOf) {
    const figures = evaluations.map((evaluation) => {
      const matrix = confusionMatrix(evaluation.confusion_matrix);
      return figure(modelTitle(evaluation.model), captionOf(evaluation), matrix);
    });
    const classCount = evaluations[0].confusion_matrix.labels.length;
    return grid(figures, classCount > MAX_CLASSES_SIDE_BY_SIDE ? "" : "row");
  }

  /** One matrix, shaded by each cell's share of its actual class. Cells are [predicted][actual]. */
  function confusionMatrix({ labels, counts }) {
    const classTotals = indices(labels).map((actual) => sum(pluck(counts, actual)) || 1);
    const shares = counts.map((row) => row.map((count, actual) => count / classTotals[actual]));
    if (labels.length > MAX_CLASSES_IN_TABLE) {
      return confusionHeatmap(labels, counts, shares);
    }
    return confusionTable(labels, counts, shares);
  }

  function confusionHeatmap(labels, counts, shares) {
    const names = labels.map((label) => plotLabel(label));
    const hoverText = counts.map((row, predicted) =>
      row.map((count, actual) => `${names[actual]} predicted ${names[predicted]}: ${count}`),
    );
    const heatmap = {
      type: "heatmap",
      z: shares.map((row) => row.map(Math.sqrt)), // the root makes rare mistakes visible
      zmin: 0,
      zmax: 1,
      showscale: false,
      colorscale: BLUES,
      hoverinfo: "text",
      text: hoverText,
    };
    return plot([heatmap], {
      x: { ...categoryAxis(labels, 10), title: "Actual" },
      y: { ...categoryAxis(labels, 10), title: "Predicted", autorange: "reversed" },
      height: 400,
    });
  }

  function confusionTable(labels, counts, shares) {
    const headings = labels.map((label) => el("th", { scope: "col" }, `actual ${label}`));
    const rows = counts.map((row, predicted) => {
      const cells = row.map((count, actual) =>
        confusionCell(count, shares[predicted][actual], predicted === actual),
      );
      return el("tr", {}, el("th", { scope: "row" }, `predicted ${labels[predicted]}`), cells);
    });
    return el("table", { class: "matrix" }, el("tr", {}, el("th"), headings), rows);
  }

  function confusionCell(count, share, isCorrect) {
    const opacity = 14 + Math.round(80 * share); // out of 255
    const cell = el("td", {}, formatCount(count));
    cell.style.background = (isCorrect ? GOOD : BAD) + opacity.toString(16).padStart(2, "0");
    return cell;
  }

  /** The dotted line from (0, 0) to (1, 1). */
  function diagonal() {
    return {
      x: [0, 1],
      y: [0, 1],
      mode: "lines",
      line: { color: GREY, width: 1, dash: "dot" },
      hoverinfo: "skip",
      showlegend: false,
    };
  }

  /** Every model's ROC curve, for a target with two classes. */
  function rocCurves(evaluations) {
    const curves = evaluations.map(({ model, roc }, index) => ({
      x: roc.false_positive_rate,
      y: roc.sensitivity,
      mode: "lines",
      line: seriesLine(index),
      name: modelTitle(model),
    }));
    const chart = plot([diagonal(), ...curves], {
      x: { ...PERCENT_AXIS, title: "Good loans refused" },
      y: { ...PERCENT_AXIS, title: "Defaults caught" },
    });
    return figure("ROC curves", "The nearer the top left corner, the better the ranking.", chart);
  }

  /** Every model's AUC for each class against the rest, for a target with many classes. */
  function aucByClass(evaluations) {
    const labels = pluck(evaluations[0].per_class, "label");
    const markers = evaluations.map((evaluation, index) => ({
      x: indices(labels),
      y: pluck(evaluation.per_class, "auc"),
      mode: "markers",
      name: modelTitle(evaluation.model),
      marker: { color: seriesColor(index), symbol: index },
    }));
    const chart = plot(markers, { x: categoryAxis(labels), y: { title: "AUC" } });
    const caption = "The area under each class's ROC curve, against all the others.";
    return figure("AUC by class", caption, chart);
  }

  /** Every model's calibration curve: the observed rate against the expected, by bin. */
  function calibrationCurves(evaluations) {
    const hasPositiveClass = Boolean(evaluations[0].positive);
    const events = hasPositiveClass ? "defaults" : "right answers";
    const axisName = hasPositiveClass ? "Default" : "Right";
    const curves = evaluations.map(({ model, calibration: bins }, index) => ({
      x: pluck(bins, "expected"),
      y: pluck(bins, "observed"),
      mode: "lines+markers",
      line: seriesLine(index),
      marker: { symbol: index },
      name: modelTitle(model),
      text: bins.map((bin) => `${formatCount(bin.rows)} rows`),
    }));
    const chart = plot([diagonal(), ...curves], {
      x: { ...PERCENT_AXIS, title: `${axisName}, expected` },
      y: { ...PERCENT_AXIS, title: `${axisName}, observed` },
    });
    const caption = "On the dotted line, a probability means what it says.";
    return figure(`Observed against expected ${events}`, caption, chart);
  }

  /** KNN's accuracy for each number of neighbours. The chosen one has a larger marker. */
  function accuracyByK({ accuracy_by_k: trials, parameters }) {
    const curve = {
      x: indices(trials),
      y: pluck(trials, "accuracy"),
      mode: "lines+markers",
      line: seriesLine(0),
      hoverinfo: "y+text",
      text: trials.map((trial) => `Brier score ${formatDecimal(trial.brier_score, 4)}`),
      marker: { size: trials.map((trial) => (trial.k === parameters.k ? 13 : 6)) },
    };
    const chart = plot([curve], {
      x: { ...categoryAxis(pluck(trials, "k")), title: "Neighbours" },
      y: { tickformat: ".1%" },
    });
    const caption = `In cross-validation. k is ${parameters.k}, where the Brier score was best.`;
    return figure("KNN: accuracy by k", caption, chart);
  }

  return { confusionMatrices, rocCurves, aucByClass, calibrationCurves, accuracyByK };
})();
