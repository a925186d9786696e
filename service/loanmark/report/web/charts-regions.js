/**
 * The chart of decision regions: a model's answers over the two strongest columns.
 *
 * The server sends each cell's class, risk and decision, as [y][x]. Nothing is decided here.
 */
const RegionCharts = (() => {
  const { BAD, INK, PALETTE, figure, formatPercent, modelTitle, indices, pluck, sum } = Draw;
  const { plot, plotLabel, categoryAxis, seriesColor } = Draw;

  const CLASS_OPACITIES = ["66", "33", "99"]; // one for each pass through the palette

  /** One model's regions. Each is named by its decision or, without a policy, by its class. */
  function decisionRegions({ classes, policy }, { name, regions }) {
    const { x, y, predicted, risk, decisions } = regions;
    const answers = decisions ?? predicted.map((row) => row.map((index) => classes[index]));
    const heatmap = {
      type: "heatmap",
      x: coordinates(x),
      y: coordinates(y),
      ...(risk ? riskColors(risk, policy) : classColors(predicted, classes)),
      text: hoverText(answers, risk),
      hoverinfo: "text",
      showscale: false,
    };
    const chart = plot([heatmap], {
      x: axisOptions(x),
      y: axisOptions(y),
      annotations: regionLabels(answers, heatmap.x, heatmap.y),
      height: 240,
    });
    return figure(modelTitle(name), null, chart);
  }

  function isCategorical(axis) {
    return typeof axis.values[0] === "string";
  }

  /** Where the cells lie along an axis. A version with one column has no y axis, and one row. */
  function coordinates(axis) {
    if (!axis) {
      return [0];
    }
    return isCategorical(axis) ? indices(axis.values) : axis.values;
  }

  function axisOptions(axis) {
    if (!axis) {
      return { visible: false };
    }
    const ticks = isCategorical(axis) ? categoryAxis(axis.values, 12) : {};
    return { ...ticks, title: axis.name };
  }

  function hoverText(answers, risk) {
    return answers.map((rowAnswers, row) =>
      rowAnswers.map((answer, column) => {
        const label = plotLabel(answer);
        return risk ? `${label}: ${formatPercent(risk[row][column])} risk` : label;
      }),
    );
  }

  /** Colours by risk: blue, amber and then orange, changing at the cut-offs or at even odds. */
  function riskColors(risk, policy) {
    const amberFrom = policy?.approve_below ?? 0.5;
    const orangeFrom = policy?.decline_from ?? 0.5;
    const colorscale = [
      [0, "#5b9fc9"],
      [amberFrom, "#e3eff6"],
      [amberFrom, "#f7dfa5"],
      [orangeFrom, "#f7dfa5"],
      [orangeFrom, "#f0b48a"],
      [1, BAD],
    ];
    return { z: risk, zmin: 0, zmax: 1, colorscale };
  }

  /** Colours by predicted class: the scale has one flat band for each. */
  function classColors(predicted, classes) {
    const colorscale = indices(classes).flatMap((index) => {
      const pass = Math.floor(index / PALETTE.length);
      const color = seriesColor(index) + CLASS_OPACITIES[pass % CLASS_OPACITIES.length];
      return [
        [index / classes.length, color],
        [(index + 1) / classes.length, color],
      ];
    });
    return { z: predicted, zmin: -0.5, zmax: classes.length - 0.5, colorscale };
  }

  /** An annotation that names each region, unless it covers no more than 1% of the chart. */
  function regionLabels(answers, xs, ys) {
    const cells = answers.flatMap((rowAnswers, row) =>
      rowAnswers.map((answer, column) => ({ answer, row, column })),
    );
    const annotations = [];
    for (const answer of new Set(answers.flat())) {
      const region = cells.filter((cell) => cell.answer === answer);
      if (region.length > cells.length / 100) {
        annotations.push(cellLabel(centralCell(region), xs, ys));
      }
    }
    return annotations;
  }

  /** The region's cell that is nearest its centroid, which may itself lie outside the region. */
  function centralCell(region) {
    const meanColumn = sum(pluck(region, "column")) / region.length;
    const meanRow = sum(pluck(region, "row")) / region.length;
    const distances = region.map(({ row, column }) =>
      Math.hypot(column - meanColumn, row - meanRow),
    );
    return region[distances.indexOf(Math.min(...distances))];
  }

  function cellLabel({ answer, row, column }, xs, ys) {
    const isNearLeftEdge = xs.length > 10 && column < xs.length / 8;
    return {
      x: xs[column],
      y: ys[row],
      xanchor: isNearLeftEdge ? "left" : "center",
      text: plotLabel(answer, 12),
      showarrow: false,
      font: { color: INK },
    };
  }

  return { decisionRegions };
})();
