/**
 * The chart of decision regions: a model's answers over the two strongest columns.
 *
 * The server sends each cell's class, risk and decision, as [y][x]. Nothing is decided here.
 */
const RegionCharts = (() => {
  const { INK, PALETTE, figure, formatPercent, modelTitle, indices, pluck, sum } = Draw;
  const { plot, plotLabel, categoryAxis, seriesColor } = Draw;

  const CLASS_OPACITIES = ["66", "33", "99"]; // one for each pass through the palette
  const SHADES = {
    approve: ["#eef5fa", "#5b9fc9"],
    refer: ["#fbeecb", "#f0c14b"],
    decline: ["#f8d9c2", "#e0803a"],
  };

  /** One model's regions. Each is named by its decision or, without a policy, by its class. */
  function decisionRegions({ classes }, { name, regions }) {
    const { x, y, predicted, risk, decisions } = regions;
    const answers = decisions ?? predicted.map((row) => row.map((index) => classes[index]));
    const heatmap = {
      type: "heatmap",
      x: coordinates(x),
      y: coordinates(y),
      ...cellColors(regions, classes),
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

  function cellColors({ predicted, risk, decisions }, classes) {
    if (decisions) {
      const names = Object.keys(SHADES);
      const positions = decisions.map((row) => row.map((decision) => names.indexOf(decision)));
      return riskColors(positions, risk, Object.values(SHADES));
    }
    // With two classes, a default is the first.
    return risk
      ? riskColors(predicted, risk, [SHADES.decline, SHADES.approve])
      : classColors(predicted, classes);
  }

  /** Colours by each cell's answer, as its position in `shades`, and darker with its risk. */
  function riskColors(positions, risk, shades) {
    const highestRisk = Math.max(...risk.flat()) || 1;
    const depth = (value) => 0.05 + (0.9 * value) / highestRisk; // stays inside its own band
    const z = positions.map((rowPositions, row) =>
      rowPositions.map((position, column) => position + depth(risk[row][column])),
    );
    const colorscale = shades.flatMap(([light, dark], position) => [
      [position / shades.length, light],
      [(position + 1) / shades.length, dark],
    ]);
    return { z, zmin: 0, zmax: shades.length, colorscale };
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
