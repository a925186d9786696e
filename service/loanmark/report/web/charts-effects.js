/** Charts of what each column does to the log odds: fitted curves, or plain coefficients. */
const EffectCharts = (() => {
  const { GOOD, BAD, GREY, MUTED, note, table, figure, grid, indices, pluck } = Draw;
  const { formatDecimal, formatSignificant, plot, plotLabel, categoryAxis, seriesLine } = Draw;

  const Z_95 = 1.96; // standard errors on each side of a 95% interval
  const CURVE_HEIGHT = 180;
  const MAX_CATEGORIES = 12;
  const MAX_COEFFICIENTS_IN_TABLE = 60;
  const BLUE_TO_ORANGE = [
    [0, "#5b9fc9"],
    [0.5, "#f7f7f7"],
    [1, "#e0803a"],
  ];

  // Curves

  /** A small chart of every column's curve, the strongest first, all on one scale. */
  function effectCurves(curves) {
    const effectLimit = 1.15 * Math.max(0.5, ...curves.map(largestVisibleEffect));
    const strongestFirst = [...curves].sort(
      (a, b) => largestVisibleEffect(b) - largestVisibleEffect(a),
    );
    const figures = strongestFirst.map((curve) =>
      curve.type === "category"
        ? categoryBars(curve, effectLimit)
        : numberCurve(curve, effectLimit),
    );
    const introduction = note(
      "The log odds of default that each value adds to the average applicant's, " +
        "with 95% bands. All share one scale.",
    );
    return [introduction, grid(figures, "small")];
  }

  /**
   * The lowest and highest values that a number's chart shows.
   *
   * A long tail would squeeze most applicants into a corner, so the chart ends before it.
   */
  function visibleRange(values) {
    const inner = values.length > 12 ? values.slice(2, -2) : values;
    const margin = (inner.at(-1) - inner[0]) / 4;
    const low = Math.max(values[0], inner[0] - margin);
    const high = Math.min(values.at(-1), inner.at(-1) + margin);
    return [low, high];
  }

  function largestVisibleEffect({ type, values, effects }) {
    const sizes = effects.map(Math.abs);
    if (type === "category") {
      return Math.max(...sizes);
    }
    const [low, high] = visibleRange(values);
    return Math.max(...sizes.filter((_, index) => low <= values[index] && values[index] <= high));
  }

  function effectAxis(limit) {
    return { range: [-limit, limit], zeroline: true, zerolinecolor: GREY };
  }

  function blankCaption(curve) {
    if (curve.blank_effect == null) {
      return "";
    }
    return `A blank adds ${formatDecimal(curve.blank_effect, 2)}.`;
  }

  /** The categories to show, by rising effect. Of many, those in the middle are left out. */
  function extremeCategories(curve) {
    const categories = curve.values.map((name, index) => ({
      name,
      effect: curve.effects[index],
      standardError: curve.standard_errors[index],
    }));
    categories.sort((a, b) => a.effect - b.effect);
    if (categories.length <= MAX_CATEGORIES) {
      return categories;
    }
    const perEnd = MAX_CATEGORIES / 2;
    return [...categories.slice(0, perEnd), ...categories.slice(-perEnd)];
  }

  /** A category's effects as bars, with their 95% intervals. */
  function categoryBars(curve, effectLimit) {
    const categories = extremeCategories(curve);
    const bars = {
      type: "bar",
      orientation: "h",
      x: pluck(categories, "effect"),
      y: indices(categories),
      width: 0.6,
      hoverinfo: "x",
      marker: { color: categories.map(({ effect }) => (effect > 0 ? BAD : GOOD)) },
      error_x: {
        array: categories.map(({ standardError }) => Z_95 * standardError),
        color: MUTED,
        thickness: 1,
        width: 0,
      },
    };
    const chart = plot([bars], {
      x: effectAxis(effectLimit),
      y: categoryAxis(pluck(categories, "name"), 14),
      height: CURVE_HEIGHT,
    });
    let caption = blankCaption(curve);
    if (categories.length < curve.values.length) {
      caption = `The ${MAX_CATEGORIES} most extreme of ${curve.values.length}. ${caption}`;
    }
    return figure(curve.label ?? curve.feature, caption, chart);
  }

  /** A number's effects as a line, inside its 95% band. */
  function numberCurve(curve, effectLimit) {
    const lowerEdge = bandEdge(curve, -Z_95);
    const upperEdge = { ...bandEdge(curve, Z_95), fill: "tonexty", fillcolor: `${GOOD}22` };
    const line = {
      x: curve.values,
      y: curve.effects,
      mode: curve.values.length > 1 ? "lines" : "markers",
      line: seriesLine(0),
      hoverinfo: "x+y",
    };
    const [low, high] = visibleRange(curve.values);
    const chart = plot([lowerEdge, upperEdge, line], {
      x: low < high ? { range: [low, high] } : {},
      y: effectAxis(effectLimit),
      height: CURVE_HEIGHT,
    });
    return figure(curve.label ?? curve.feature, blankCaption(curve), chart);
  }

  /** An invisible line that lies `z` standard errors above the curve. */
  function bandEdge(curve, z) {
    return {
      x: curve.values,
      y: curve.effects.map((effect, index) => effect + z * curve.standard_errors[index]),
      mode: "lines",
      line: { width: 0 },
      hoverinfo: "skip",
    };
  }

  // Coefficients

  /** A linear model's coefficients: a table, or a heat map when many classes make it too long. */
  function modelCoefficients({ coefficients, reference_class: referenceClass }) {
    const classes = [...new Set(pluck(coefficients, "class"))];
    const introduction = note(`Log odds against ${referenceClass}, in each column's own units.`);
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

  return { effectCurves, modelCoefficients };
})();
