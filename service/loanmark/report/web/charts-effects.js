/** Charts of the fitted curves. */
const EffectCharts = (() => {
  const { GOOD, BAD, GREY, INK, MUTED, el, note, figure, grid, indices, pluck } = Draw;
  const { formatDecimal, modelTitle } = Draw;
  const { plot, plotLabel, namesHeight, categoryAxis, seriesLine } = Draw;

  const Z_95 = 1.96; // standard errors on each side of a 95% interval
  const CURVE_HEIGHT = 170;
  const SHAPE_TITLES = {
    rising: "Rising",
    falling: "Falling",
    peak: "Peak",
    valley: "Valley",
    flat: "Flat",
    free: "Free shape",
  };
  const SHAPES_WITH_A_TURN = ["peak", "valley"];
  const PROTECTED_COLOR = "#009e73";
  // A tail that is cut off is described in words if it moves the log odds by this much.
  const NOTABLE_TAIL_EFFECT = 0.1;
  const MAX_CATEGORIES = 12;
  const NAME_LINE_LENGTH = 18;
  const AXIS_HEIGHT = 55;

  /** A small chart of every column's curve, the strongest first, all on one scale. */
  function effectCurves({ name, curves }) {
    const effectLimit = 1.15 * Math.max(0.5, ...curves.map(largestVisibleEffect));
    const strongestFirst = [...curves].sort(
      (a, b) => largestVisibleEffect(b) - largestVisibleEffect(a),
    );
    const figures = strongestFirst.map((curve) =>
      curve.type === "category"
        ? categoryBars(curve, effectLimit)
        : numberCurve(curve, effectLimit),
    );
    const introduction = note([
      name === "knn" && "KNN measures how alike two loans are by these curves, and then votes. ",
      "Each chart is one column's effect on the log odds of default, with 95% intervals. " +
        "Above 0 is riskier. All share one scale, which long tails and intervals may run past.",
      curves.some((curve) => curve.special_values.length > 0) &&
        " Diamonds in a grey panel are special values, such as codes, which are scored apart " +
          "from the line.",
    ]);
    const turning = strongestFirst.filter(hasTurn).map(curveTitle);
    const review = `Review these curves, which have a turn: ${turning.join(", ")}.`;
    return [
      el("h3", {}, `${modelTitle(name)}: the curve of each column`),
      introduction,
      turning.length > 0 && el("p", { class: "notice" }, review),
      grid(figures, "small"),
    ];
  }

  function curveTitle(curve) {
    return curve.label ?? curve.feature;
  }

  function hasTurn(curve) {
    return SHAPES_WITH_A_TURN.includes(curve.shape);
  }

  /** An effect with its sign: +0.25. One that rounds to zero has none. */
  function formatEffect(effect) {
    const size = formatDecimal(Math.abs(effect), 2);
    return Number(size) === 0 ? size : `${effect > 0 ? "+" : "−"}${size}`;
  }

  /**
   * The lowest and highest values that a number's chart shows.
   *
   * A long tail would squeeze most applicants into a corner, so the chart ends before it.
   */
  function visibleRange({ values, protected: protectedAges }) {
    if (protectedAges) {
      const { from } = protectedAges;
      return [values[0], from + (from - values[0]) / 4];
    }
    const inner = values.length > 12 ? values.slice(2, -2) : values;
    const margin = (inner.at(-1) - inner[0]) / 4;
    const low = Math.max(values[0], inner[0] - margin);
    const high = Math.min(values.at(-1), inner.at(-1) + margin);
    return [low, high];
  }

  /** The line's height at a value: straight between its points, and flat beyond its ends. */
  function effectAt({ values, effects }, value) {
    const next = values.findIndex((point) => point > value);
    if (next <= 0) {
      return effects.at(next);
    }
    const share = (value - values[next - 1]) / (values[next] - values[next - 1]);
    return effects[next - 1] + share * (effects[next] - effects[next - 1]);
  }

  function largestVisibleEffect(curve) {
    if (curve.type === "category") {
      return Math.max(...curve.effects.map(Math.abs));
    }
    const [low, high] = visibleRange(curve);
    const visibleValues = curve.values.map((value) => Math.min(Math.max(value, low), high));
    const effects = [
      ...visibleValues.map((value) => effectAt(curve, value)),
      ...curve.special_effects,
      curve.protected?.effect ?? 0,
    ];
    return Math.max(...effects.map(Math.abs));
  }

  function effectAxis(limit) {
    const range = [-limit, limit];
    return { title: "Effect (log odds)", range, zeroline: true, zerolinecolor: GREY };
  }

  function blankCaption(curve) {
    if (curve.blank_effect == null) {
      return "";
    }
    return `Blank: ${formatEffect(curve.blank_effect)}.`;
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
    const names = pluck(categories, "name");
    // A very long name gets longer lines, and its chart a row of its own.
    const longestName = Math.max(...names.map((name) => name.length));
    const isWide = longestName > 2 * NAME_LINE_LENGTH;
    const lineLength = isWide ? 3 * NAME_LINE_LENGTH : NAME_LINE_LENGTH;
    const chart = plot([bars], {
      x: effectAxis(effectLimit),
      y: { ...categoryAxis(names, lineLength), title: curve.feature },
      height: Math.max(CURVE_HEIGHT, AXIS_HEIGHT + namesHeight(names, lineLength)),
    });
    let caption = blankCaption(curve);
    if (categories.length < curve.values.length) {
      const perEnd = MAX_CATEGORIES / 2;
      const selection = `The ${perEnd} riskiest and the ${perEnd} safest`;
      caption = `${selection} of ${curve.values.length}. ${caption}`;
    }
    const barsFigure = figure(curveTitle(curve), caption, chart);
    barsFigure.classList.toggle("full-row", isWide);
    return barsFigure;
  }

  /** A number's effects as a line inside its 95% band, beside those of its special values. */
  function numberCurve(curve, effectLimit) {
    const points = linePoints(curve);
    const lowerEdge = bandEdge(points, -Z_95);
    const upperEdge = { ...bandEdge(points, Z_95), fill: "tonexty", fillcolor: `${GOOD}22` };
    const line = {
      x: pluck(points, "value"),
      y: pluck(points, "effect"),
      mode: points.length > 1 ? "lines" : "markers",
      line: seriesLine(0),
      hoverinfo: "x+y",
    };
    const traces = [lowerEdge, upperEdge, line];
    const [low, high] = visibleRange(curve);
    const options = {
      x: { title: curve.feature, ...(low < high && { range: [low, high], tickangle: 0 }) },
      y: effectAxis(effectLimit),
      height: CURVE_HEIGHT,
    };
    if (curve.protected) {
      traces.push(protectedStep(curve.protected, high));
    }
    if (curve.special_values.length > 0) {
      const panelStart = 1 - Math.min(0.5, 0.04 + 0.11 * curve.special_values.length);
      traces.push(specialPoints(curve));
      options.x.domain = [0, panelStart - 0.08];
      Object.assign(options, specialPanel(curve, panelStart));
    }
    return figure(curveTitle(curve), numberCaption(curve), plot(traces, options));
  }

  /** The points of a number's line. An age's line goes on until the protected ages start. */
  function linePoints(curve) {
    const points = curve.values.map((value, index) => ({
      value,
      effect: curve.effects[index],
      standardError: curve.standard_errors[index],
    }));
    if (!curve.protected) {
      return points;
    }
    const { from } = curve.protected;
    const end = { ...points.at(-1), value: from, effect: effectAt(curve, from) };
    return [...points.filter(({ value }) => value < from), end];
  }

  /** The flat line of the protected ages, with a dot at the first of them. */
  function protectedStep({ from, effect }, lastAge) {
    return {
      x: [from, lastAge],
      y: [effect, effect],
      mode: "lines+markers",
      line: { color: PROTECTED_COLOR, width: 2 },
      marker: { size: [7, 0], opacity: 1, line: { width: 0 } },
      hoverinfo: "y",
    };
  }

  function specialPoints({ special_values: values, special_effects: effects }) {
    return {
      xaxis: "x2",
      x: indices(values),
      y: effects,
      mode: "markers",
      marker: { symbol: "diamond", size: 8, color: INK },
      text: values.map((value, index) => `${plotLabel(value)}: ${formatEffect(effects[index])}`),
      hoverinfo: "text",
    };
  }

  /** The layout of the special values' panel. Its axis has names, so a code is no quantity. */
  function specialPanel(curve, start) {
    const domain = [start, 1];
    const background = {
      type: "rect",
      xref: "paper",
      yref: "paper",
      x0: start,
      x1: 1,
      y0: 0,
      y1: 1,
      fillcolor: `${GREY}2a`,
      line: { width: 0 },
      layer: "below",
    };
    const axis = categoryAxis(curve.special_values, 10);
    return {
      xaxis2: { ...axis, domain, zeroline: false, automargin: true, fixedrange: true },
      shapes: [background],
    };
  }

  /** A curve's shape, and in figures whatever its line does not show. */
  function numberCaption(curve) {
    const shape = SHAPE_TITLES[curve.shape];
    const specialEffects = curve.special_values.map(
      (value, index) => `${value}\u00a0(${formatEffect(curve.special_effects[index])})`,
    );
    const sentences = [
      ...hiddenTails(curve),
      curve.protected &&
        `Protected from ${curve.protected.from}: flat at ${formatEffect(curve.protected.effect)}.`,
      specialEffects.length > 0 && `Apart: ${specialEffects.join(", ")}.`,
      blankCaption(curve),
    ];
    return [
      hasTurn(curve) ? el("b", { class: "warning" }, `${shape}: review.`) : `${shape}.`,
      sentences.filter(Boolean).map((sentence) => ` ${sentence}`),
    ];
  }

  /** A sentence for each tail that is cut off while its effect still moves. */
  function hiddenTails(curve) {
    const [low, high] = visibleRange(curve);
    const tails = [
      { edge: low, end: curve.values[0] },
      { edge: high, end: curve.values.at(-1) },
    ];
    return tails.flatMap(({ edge, end }) => {
      const effect = effectAt(curve, end);
      const isNotable = Math.abs(effect - effectAt(curve, edge)) >= NOTABLE_TAIL_EFFECT;
      const value = end.toLocaleString("en-US", { maximumSignificantDigits: 6 });
      return isNotable ? [`Reaches ${formatEffect(effect)} at ${value}.`] : [];
    });
  }

  /** An invisible line that lies `z` standard errors above the curve. */
  function bandEdge(points, z) {
    return {
      x: pluck(points, "value"),
      y: points.map(({ effect, standardError }) => effect + z * standardError),
      mode: "lines",
      line: { width: 0 },
      hoverinfo: "skip",
    };
  }

  return { effectCurves };
})();
