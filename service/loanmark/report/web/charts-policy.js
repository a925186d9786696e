/** The chart of what each cut-off would do, with the policy marked on it. */
const PolicyCharts = (() => {
  const { REFER, PERCENT_AXIS, note, figure, modelTitle, plot, seriesColor } = Draw;

  /** The series of the server's curve that are drawn, with their names in the legend. */
  const SERIES = {
    approved: "Approved",
    defaults_caught: "Defaults caught",
    default_rate: "Default rate of the approved",
  };

  /** The strategy curves: approvals and defaults against the cut-off. */
  function strategyCurves(overview) {
    const { cutoff_curve: curve, policy } = overview;
    if (!curve) {
      return note("This version was saved without the chart of what each cut-off would do.");
    }
    const lines = Object.entries(SERIES).flatMap(([field, name], index) => {
      const color = seriesColor(index);
      const outOfFold = {
        x: curve.cutoffs,
        y: curve.out_of_fold[field],
        mode: "lines",
        name,
        line: { color, width: 2 },
        hovertemplate: `${name}: %{y:.1%} at %{x:.1%}<extra></extra>`,
      };
      if (!curve.held_out) {
        return [outOfFold];
      }
      const line = { color, width: 1.5, dash: "dot" };
      return [outOfFold, { ...outOfFold, y: curve.held_out[field], line, showlegend: false }];
    });
    const chart = plot(lines, {
      x: { ...PERCENT_AXIS, range: [0, 1.01], title: "Approve below this probability of default" },
      y: { ...PERCENT_AXIS, range: [-0.02, 1.02], title: "Share" },
      shapes: policy ? [referralBand(policy)] : [],
    });
    return figure("What each cut-off would do", caption(overview), chart);
  }

  function caption({ cutoff_curve: curve, policy, default_model: model }) {
    return [
      `By ${modelTitle(model)}'s probabilities. A loan with a warning is never approved`,
      policy?.rules.length > 0 ? ", nor is one that a tested rule stops. " : ". ",
      curve.held_out ? "Solid lines are out of fold, and dotted ones held out." : "Out of fold.",
      policy && " Amber marks the policy, which approves to the left and declines to the right.",
    ];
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
