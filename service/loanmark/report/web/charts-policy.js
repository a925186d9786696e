/** The chart of what each cut-off would do, with the policy marked on it. */
const PolicyCharts = (() => {
  const { REFER, PERCENT_AXIS, figure, pluck, plot, seriesColor } = Draw;

  /** The fields of the strategy table that are drawn, with their names in the legend. */
  const SERIES = {
    approved: "Approved",
    defaults_caught: "Defaults caught",
    default_rate: "Default rate of the approved",
  };

  /** The strategy curves: approvals and defaults against the cut-off. */
  function strategyCurves({ strategy, policy }) {
    const cutoffs = pluck(strategy, "cutoff");
    const heldOut = strategy[0].held_out && pluck(strategy, "held_out");
    const curves = Object.entries(SERIES).flatMap(([field, name], index) => {
      const color = seriesColor(index);
      const outOfFold = {
        x: cutoffs,
        y: pluck(strategy, field),
        mode: "lines+markers",
        name,
        line: { color, width: 2 },
        marker: { symbol: index, size: 5 },
      };
      if (!heldOut) {
        return [outOfFold];
      }
      const line = { color, width: 1.5, dash: "dot" };
      return [outOfFold, { ...outOfFold, y: pluck(heldOut, field), line, showlegend: false }];
    });
    const chart = plot(curves, {
      x: { ...PERCENT_AXIS, title: "Approve below this probability of default" },
      y: PERCENT_AXIS,
      shapes: policy ? [referralBand(policy)] : [],
    });
    const caption = [
      heldOut ? "Solid lines are out of fold, and dotted ones are held out." : "Out of fold.",
      policy && " The amber band is the policy: approved to its left, declined to its right.",
    ];
    return figure("What each cut-off would do", caption, chart);
  }

  function referralBand(policy) {
    return {
      type: "rect",
      x0: policy.approve_below,
      x1: policy.decline_from,
      yref: "paper",
      y0: 0,
      y1: 1,
      fillcolor: `${REFER}33`,
      line: { color: REFER, width: 1 },
      layer: "below",
    };
  }

  return { strategyCurves };
})();
