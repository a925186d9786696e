/** A linear model's coefficients, where it has no curves. */
const CoefficientCharts = (() => {
  const { note, table, figure, grid, indices, pluck } = Draw;
  const { formatDecimal, formatSignificant, modelTitle } = Draw;
  const { plot, plotLabel, categoryAxis } = Draw;

  const MAX_COEFFICIENTS_IN_TABLE = 60;
  const BLUE_TO_ORANGE = [
    [0, "#5b9fc9"],
    [0.5, "#f7f7f7"],
    [1, "#e0803a"],
  ];

  /** A linear model's coefficients: a table, or a heat map when many classes make it too long. */
  function modelCoefficients({ name, coefficients, reference_class: referenceClass }) {
    const classes = [...new Set(pluck(coefficients, "class"))];
    const introduction = note(
      `${modelTitle(name)}: log odds against ${referenceClass}, in each column's own units.`,
    );
    if (classes.length === 1 || coefficients.length <= MAX_COEFFICIENTS_IN_TABLE) {
      return [introduction, coefficientTable(coefficients, classes)];
    }
    return [introduction, grid([coefficientHeatmap(coefficients, classes)], "wide")];
  }

  function coefficientTable(coefficients, classes) {
    const rows = coefficients.map((coefficient) => [
      classes.length > 1 ? `${coefficient.class}: ${coefficient.term}` : coefficient.term,
      formatSignificant(coefficient.estimate),
      formatSignificant(coefficient.standard_error),
      formatSignificant(coefficient.odds_ratio),
      formatDecimal(coefficient.p_value),
    ]);
    return table(["Term", "Coefficient", "Standard error", "Odds ratio", "p"], rows);
  }

  /** A heat map with a row for each term but the intercept, and a column for each class. */
  function coefficientHeatmap(coefficients, classes) {
    // The coefficients come class by class, and each class starts with its intercept.
    const termCount = coefficients.length / classes.length;
    const rows = [];
    for (let term = 1; term < termCount; term++) {
      rows.push(indices(classes).map((classIndex) => coefficients[classIndex * termCount + term]));
    }
    const heatmap = {
      type: "heatmap",
      z: rows.map(scaledEstimates),
      zmin: -1,
      zmax: 1,
      colorscale: BLUE_TO_ORANGE,
      showscale: false,
      hoverinfo: "text",
      text: rows.map((row) => row.map(coefficientHoverText)),
    };
    const chart = plot([heatmap], {
      x: categoryAxis(classes, 10),
      y: { ...categoryAxis(rows.map((row) => row[0].term)), autorange: "reversed" },
      height: Math.min(600, 90 + 18 * termCount),
    });
    const caption =
      "Orange raises a class's odds and blue lowers them. Each row has its own scale.";
    return figure("Coefficients", caption, chart);
  }

  /** The estimates divided by the largest in size, so that they lie from -1 to 1. */
  function scaledEstimates(coefficients) {
    const estimates = pluck(coefficients, "estimate");
    const largest = Math.max(...estimates.map(Math.abs)) || 1;
    return estimates.map((estimate) => estimate / largest);
  }

  function coefficientHoverText({ class: className, term, estimate }) {
    return `${plotLabel(className)}, ${plotLabel(term)}: ${formatSignificant(estimate)}`;
  }

  return { modelCoefficients };
})();
