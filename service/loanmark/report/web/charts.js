/**
 * The charts of one version, arranged in the sections that the report and the console both show.
 *
 * `overview` is the reply of /models, and `models` are the replies of /models/{name}.
 *
 * The chart files are plain scripts and not modules, so that the report can hold them inline.
 * Each defines one global. A new one is listed in assets.py and in the console's index.html.
 */
const Charts = (() => {
  const { el, note, grid, formatCount, formatPercent, formatSignificant } = Draw;
  const { confusionMatrices, rocCurves, aucByClass, calibrationCurves, accuracyByK } =
    PerformanceCharts;
  const { effectCurves, reasonGroups } = EffectCharts;
  const { modelCoefficients } = CoefficientCharts;
  const { strongestColumn, discriminantScore } = DistributionCharts;
  const { decisionRegions } = RegionCharts;
  const { strategyCurves } = PolicyCharts;

  const MAX_CLASSES_SIDE_BY_SIDE = 5;

  /** The content of each section, by the section's name. */
  function sections(overview, models) {
    return {
      comparison: comparisonSection(models),
      learned: learnedSection(overview, models),
      regions: regionsSection(overview, models),
      policy: overview.positive ? [grid([strategyCurves(overview)], "wide")] : [],
    };
  }

  /** How well the models do on held-out rows or, without any, in cross-validation. */
  function comparisonSection(models) {
    const evaluations = models.map((model) => ({
      model: model.name,
      ...(model.test ?? model.cross_validation),
    }));
    const matrices = confusionMatrices(evaluations, accuracyCaption);
    const calibration = calibrationCurves(evaluations);
    if (!evaluations[0].positive) {
      return [matrices, grid([evaluations[0].per_class && aucByClass(evaluations), calibration])];
    }
    return [
      grid([evaluations[0].roc && rocCurves(evaluations), calibration]),
      note("Each model's most probable class. That is a cut-off of 50%, whatever the policy."),
      matrices,
    ];
  }

  function accuracyCaption({ accuracy, rows }) {
    return `${formatPercent(accuracy)} of ${formatCount(rows)} right`;
  }

  /** What the models learned: each column's effect, and then what is particular to a model. */
  function learnedSection(overview, models) {
    const linearModel = [overview.default_model, "logistic", "lda"]
      .map((name) => models.find((model) => model.name === name))
      .find((model) => model?.curves || model?.coefficients);
    const modelFigures = models.map((model) => [
      model.first_axis && discriminantScore(overview, model),
      model.accuracy_by_k && accuracyByK(model),
    ]);
    return [
      linearModel?.curves && effectCurves(linearModel),
      linearModel?.reason_groups?.length > 0 && reasonGroups(linearModel.reason_groups),
      linearModel?.coefficients && modelCoefficients(linearModel),
      grid(modelFigures),
      models.map((model) => model.rule && ruleInWords(model.rule)),
    ];
  }

  function ruleInWords({ term, cutoff }) {
    return el("p", {}, `The rule asks only whether ${term} is above ${formatSignificant(cutoff)}.`);
  }

  /** Each model's decision regions, and the classes along the strongest column. */
  function regionsSection(overview, models) {
    let introduction =
      "Each model's answer over the strongest columns, with the others at typical values.";
    if (overview.positive) {
      introduction += " The deeper the blue, the safer; the deeper the orange, the riskier.";
    }
    const figures = models.map((model) => decisionRegions(overview, model));
    return [
      note(introduction),
      grid(figures, overview.classes.length > MAX_CLASSES_SIDE_BY_SIDE ? "" : "row"),
      grid([strongestColumn(overview)], "wide"),
    ];
  }

  return { sections };
})();
