/** Charts of how the classes are spread along one column or score. */
const DistributionCharts = (() => {
  const { GOOD, BAD, BLUES, PERCENT_AXIS, figure, indices, sum } = Draw;
  const { plot, plotLabel, namesHeight, categoryAxis, seriesColor, seriesLine } = Draw;

  const MAX_CLASSES_AS_LINES = 5;

  /** The classes along the version's strongest column. */
  function strongestColumn(overview) {
    const [histogram] = overview.spreads;
    const chart = classHistogram(overview, histogram, histogram.name);
    const caption = `The training rows, along the column that is strongest alone.${key(overview)}`;
    return figure(`The classes by ${histogram.name}`, caption, chart);
  }

  /** The classes along LDA's first discriminant axis. */
  function discriminantScore(overview, model) {
    const chart = classHistogram(overview, model.first_axis, "Score on axis 1");
    const caption = `The training rows. The less the classes overlap, the better.${key(overview)}`;
    return figure("LDA: the classes along its first axis", caption, chart);
  }

  function key({ classes }) {
    return classes.length > MAX_CLASSES_AS_LINES ? " Darker is a larger share of the class." : "";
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
      const yAxis = { ...categoryAxis(classes), title: "Class", autorange: "reversed" };
      const height = Math.min(750, 100 + namesHeight(classes));
      return plot([heatmap], { x: xAxis, y: yAxis, height });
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
