/**
 * Charts of how well the models predict: confusion matrices, ROC curves and calibration.
 *
 * `evaluations` is always a list of measured figures, each with the name of its `model`.
 */
const PerformanceCharts = (() => {
  const { GOOD, BAD, GREY, BLUES, PERCENT_AXIS, el, figure, grid, indices, pluck, sum } = Draw;
  const { note, table, formatCount, formatDecimal, formatPercent, modelTitle } = Draw;
  const { plot, plotLabel, categoryAxis, seriesColor, seriesLine } = Draw;

  const MAX_CLASSES_IN_TABLE = 5;
  const MAX_CLASSES_SIDE_BY_SIDE = 2;
  const MAX_CLASSES_IN_NARROW_HEATMAP = 12;
  const MAX_CLASSES_WITH_COUNTS = 40;
  const KEY_SHARES = [0, 0.05, 0.25, 0.5, 1];

  /** Every model's confusion matrix. `captionOf` gives the caption for an evaluation. */
  function confusionMatrices(evaluations, captionOf) {
    const figures = evaluations.map((evaluation) => {
      const matrix = confusionMatrix(evaluation.confusion_matrix);
      return figure(modelTitle(evaluation.model), captionOf(evaluation), matrix);
    });
    const classCount = evaluations[0].confusion_matrix.labels.length;
    if (classCount > MAX_CLASSES_IN_NARROW_HEATMAP) {
      return grid(figures, "wide");
    }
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
      colorbar: {
        title: { text: "Share of the actual class", side: "top" },
        orientation: "h",
        thickness: 8,
        outlinewidth: 0,
        tickvals: KEY_SHARES.map(Math.sqrt),
        ticktext: KEY_SHARES.map((share) => formatPercent(share, 0)),
      },
      colorscale: BLUES,
      hoverinfo: "text",
      hovertext: hoverText,
      text: counts.map((row) => row.map((count) => (count > 0 ? formatCount(count) : ""))),
      texttemplate: labels.length <= MAX_CLASSES_WITH_COUNTS ? "%{text}" : "",
    };
    return plot([heatmap], {
      x: { ...categoryAxis(labels, 10), title: "Actual" },
      y: { ...categoryAxis(labels, 10), title: "Predicted", autorange: "reversed" },
      height: labels.length > MAX_CLASSES_IN_NARROW_HEATMAP ? 620 : 400,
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

  /** Every model's ROC curve, for two classes. An evaluation with a `threshold` is marked there. */
  function rocCurves(evaluations) {
    const curves = evaluations.map(({ model, roc }, index) => ({
      x: roc.false_positive_rate,
      y: roc.sensitivity,
      mode: "lines",
      line: seriesLine(index),
      name: modelTitle(model),
    }));
    const marks = evaluations.flatMap((evaluation, index) =>
      evaluation.threshold == null ? [] : [cutoffMark(evaluation, index)],
    );
    const chart = plot([diagonal(), ...curves, ...marks], {
      showlegend: curves.length > 1,
      x: { ...PERCENT_AXIS, title: "Good loans refused", range: [-0.02, 1.05] },
      y: { ...PERCENT_AXIS, title: "Defaults caught" },
    });
    const caption = [
      "The nearer the top left corner, the better the ranking.",
      marks.length > 0 && " Each dot is at the cut-off.",
    ];
    return figure(curves.length > 1 ? "ROC curves" : "ROC curve", caption, chart);
  }

  function cutoffMark({ sensitivity, specificity }, index) {
    return {
      x: [1 - specificity],
      y: [sensitivity],
      mode: "markers",
      marker: { color: seriesColor(index), size: 11, line: { color: "#fff", width: 1.5 } },
      cliponaxis: false,
      hoverinfo: "x+y",
      showlegend: false,
    };
  }

  /** Every model's table of figures for each class, for a target with many classes. */
  function figuresByClass(evaluations) {
    const figures = evaluations.map(({ model, per_class: classes }) => {
      const rows = classes.map((rates) => [
        rates.label,
        formatPercent(rates.sensitivity),
        formatPercent(rates.positive_predictive_value),
        formatDecimal(rates.auc),
      ]);
      const headings = ["Class", "Recall", "Precision", "AUC"];
      return figure(modelTitle(model), null, table(headings, rows, "by-class"));
    });
    const definitions =
      "Recall is the share of a class's rows that the model finds. Precision is how often it is " +
      "right when it predicts that class. AUC ranks the class against all the others.";
    return [note(definitions), grid(figures)];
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
    const chart = plot(markers, {
      x: { ...categoryAxis(labels), title: "Class" },
      y: { title: "AUC" },
    });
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
    const rates = curves.flatMap(({ x, y }) => [...x, ...y]);
    const axis = { tickformat: ".1~%", range: rangeAround(rates) };
    const chart = plot([diagonal(), ...curves], {
      x: { ...axis, title: `${axisName}, expected` },
      y: { ...axis, title: `${axisName}, observed` },
    });
    const caption = "On the dotted line, a probability means what it says.";
    return figure(`Observed against expected ${events}`, caption, chart);
  }

  /** An axis's range that just holds these shares, so that low rates still fill the plot. */
  function rangeAround(shares) {
    const [lowest, highest] = [Math.min(...shares), Math.max(...shares)];
    const margin = Math.max(0.04 * (highest - lowest), 0.002);
    return [lowest - margin, highest + margin];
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
      y: { tickformat: ".1%", title: "Accuracy" },
    });
    const caption =
      `In cross-validation. This version's k is ${parameters.k}. ` +
      "Unless k is set for training, it is chosen by the Brier score and not by accuracy.";
    return figure("KNN: accuracy by k", caption, chart);
  }

  return {
    confusionMatrices,
    confusionMatrix,
    rocCurves,
    aucByClass,
    figuresByClass,
    calibrationCurves,
    accuracyByK,
  };
})();
