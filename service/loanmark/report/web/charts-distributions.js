/** Charts of how the classes are spread along one column or score. */
const DistributionCharts = (() => {
  const { GOOD, BAD, BLUES, PERCENT_AXIS, figure, indices, sum } = Draw;
  const { plot, plotLabel, categoryAxis, seriesColor, seriesLine } = Draw;

  const MAX_CLASSES_AS_LINES = 5;

  /** The classes along the version's strongest column. */
  function strongestColumn(overview) {
    const [histogram] = overview.spreads;
    const chart = classHistogram(overview, histogram, histogram.name);
    return figure(`The classes by ${histogram.name}`, "The strongest column on its own.", chart);
  }

  /** The classes along LDA's first discriminant axis. */
  function discriminantScore(overview, model) {
    const chart = classHistogram(overview, model.first_axis, "Discriminant score");
    return figure("LDA: the classes along its score", "The less they overlap, the better.", chart);
  }

  /**
   * A plot of each class's share of rows by bin.
   *
   * A number's bins have `edges`, and a category's have `levels`. Many classes get a row each in
   * a heat map, since their lines would tangle.
   */
  function classHistogram({ classes, positive }, { edges, levels, counts }, title) {
    const x = edges ? midpoints(edges) : indices(levels);
    const xAxis = levels ? { ...categoryAxis(levels), title } : { title };
    const shares = classes.map((name) => toShares(counts[name]));

    if (classes.length > MAX_CLASSES_AS_LINES) {
      const heatmap = {
        type: "heatmap",
        x,
        z: shares,
        colorscale: BLUES,
        showscale: false,
        hoverinfo: "x+z",
      };
      const yAxis = { ...categoryAxis(classes), autorange: "reversed" };
      return plot([heatmap], { x: xAxis, y: yAxis, height: 400 });
    }

    const traces = classes.map((name, index) => {
      // The positive class, where there is one, comes first.
      const color = positive ? [BAD, GOOD][index] : seriesColor(index);
      const style = levels ? { type: "bar" } : filledLine(index, color);
      return { x, y: shares[index], name: plotLabel(name), marker: { color }, ...style };
    });
    return plot(traces, { x: xAxis, y: { ...PERCENT_AXIS, title: "Share of the class" } });
  }

  function filledLine(index, color) {
    return {
      mode: "lines",
      fill: "tozeroy",
      fillcolor: `${color}22`,
      line: { ...seriesLine(index), color },
    };
  }

  function midpoints(edges) {
    return edges.slice(1).map((upperEdge, index) => (edges[index] + upperEdge) / 2);
  }

  function toShares(counts) {
    const total = sum(counts) || 1;
    return counts.map((count) => count / total);
  }

  return { strongestColumn, discriminantScore };
})();
