/** The weights of the linear models: logistic's coefficients, and LDA's axes. */
const CoefficientCharts = (() => {
  const { el, note, table, figure, grid, indices, pluck } = Draw;
  const { formatDecimal, formatPercent, formatSignificant, modelTitle } = Draw;
  const { plot, plotLabel, namesHeight, categoryAxis } = Draw;

  const MAX_COEFFICIENTS_IN_TABLE = 60;
  const MAX_AXES = 5;
  const TERM_LINE_LENGTH = 36;
  const BLUE_TO_ORANGE = [
    [0, "#5b9fc9"],
    [0.5, "#f7f7f7"],
    [1, "#e0803a"],
  ];

  /** A linear model's coefficients: a table, or a heat map when many classes make it too long. */
  function modelCoefficients({ name, coefficients, reference_class: referenceClass }) {
    const classes = [...new Set(pluck(coefficients, "class"))];
    const title = `${modelTitle(name)}: its coefficients`;
    const meaning = `Log odds against the class ${referenceClass}, in each column's own units.`;
    if (classes.length === 1 || coefficients.length <= MAX_COEFFICIENTS_IN_TABLE) {
      return [el("h3", {}, title), note(meaning), coefficientTable(coefficients, classes)];
    }
    const key = "Orange raises a class's odds and blue lowers them. Each row has its own scale.";
    const chart = coefficientHeatmap(coefficients, classes);
    return grid([figure(title, `${meaning} ${key}`, chart)], "wide");
  }

  function coefficientTable(coefficients, classes) {
    const rows = coefficients.map((coefficient) => [
      classes.length > 1 ? `${coefficient.class}: ${coefficient.term}` : coefficient.term,
      formatSignificant(coefficient.estimate),
      formatSignificant(coefficient.standard_error),
      formatSignificant(coefficient.odds_ratio),
      formatPValue(coefficient.p_value),
    ]);
    return table(["Column", "Coefficient", "Standard error", "Odds ratio", "p"], rows);
  }

  function formatPValue(value) {
    return value != null && value < 0.001 ? "<0.001" : formatDecimal(value);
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
    const terms = rows.map((row) => row[0].term);
    return plot([heatmap], {
      x: { ...categoryAxis(classes, 10), title: "Class" },
      y: { ...categoryAxis(terms, TERM_LINE_LENGTH), title: "Column", autorange: "reversed" },
      height: Math.min(750, 110 + namesHeight(terms, TERM_LINE_LENGTH)),
    });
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

  /** LDA's first axes: each one's share of the separation, and each term's weight in it. */
  function discriminantAxes({ transform }, { axes }) {
    const shown = axes.slice(0, MAX_AXES);
    const rows = Object.keys(axes[0].coefficients).map((term) => [
      term,
      ...shown.map(({ coefficients }) => formatSignificant(coefficients[term])),
    ]);
    const shares = shown.map(({ share }) => el("b", {}, formatPercent(share)));
    const weighed = transform === "curves" ? "each column's curve" : "each column, in its own units";
    return [
      el("h3", {}, axes.length > 1 ? "LDA: its axes" : "LDA: its axis"),
      note([
        `An axis is a weighted sum. These are its weights on ${weighed}.`,
        axes.length > shown.length && ` The first ${shown.length} of ${axes.length} are shown.`,
      ]),
      table(
        ["Column", ...indices(shown).map((index) => `Axis ${index + 1}`)],
        [[el("b", {}, "Share of the separation"), ...shares], ...rows],
        "axes",
      ),
    ];
  }

  return { modelCoefficients, discriminantAxes };
})();
