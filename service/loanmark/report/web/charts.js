/**
 * The charts of one version, arranged in the sections that the report and the console both show.
 *
 * `overview` is the reply of /models, and `models` are the replies of /models/{name}.
 *
 * The chart files are plain scripts and not modules, so that the report can hold them inline.
 * Each defines one global. A new one is listed in assets.py and in the console's index.html.
 */
const Charts = (() => {
  const { el, note, grid, formatCount, formatPercent, formatSignificant, modelTitle } = Draw;
  const { confusionMatrices, rocCurves, aucByClass, calibrationCurves, accuracyByK } =
    PerformanceCharts;
  const { effectCurves } = EffectCharts;
  const { modelCoefficients, discriminantAxes } = CoefficientCharts;
  const { strongestColumn, discriminantScore } = DistributionCharts;
  const { decisionRegions } = RegionCharts;
  const { strategyCurves } = PolicyCharts;

  const MAX_CLASSES_SIDE_BY_SIDE = 5;

  /**
   * The content of each section, by the section's name.
   *
   * `learned` is `effects` followed by `methods`, so a page shows either it or those two.
   */
  function sections(overview, models) {
    const effects = effectsSection(overview, models);
    const methods = methodsSection(overview, models);
    return {
      comparison: comparisonSection(models),
      effects,
      methods,
      learned: [effects, methods],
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
    const matrices = confusionMatrices(evaluations, matrixCaption);
    const calibration = calibrationCurves(evaluations);
    const guessing = formatPercent(evaluations[0].no_information_rate);
    const baseline = `Always guessing the commonest class would be right on ${guessing}.`;
    if (!evaluations[0].positive) {
      return [
        grid([evaluations[0].per_class && aucByClass(evaluations), calibration]),
        note(`The matrices count each row under its most probable class. ${baseline}`),
        matrices,
      ];
    }
    return [
      grid([evaluations[0].roc && rocCurves(evaluations), calibration]),
      note(`The matrices predict a default above a cut-off of 50%, and use no policy. ${baseline}`),
      matrices,
    ];
  }

  function matrixCaption({ accuracy, rows, positive }) {
    const result = `${formatPercent(accuracy)} of ${formatCount(rows)} right`;
    return positive ? `At a cut-off of 50%: ${result}` : result;
  }

  /** Each column's effect in the model in use or, if that has none to show, in one that has. */
  function effectsSection({ default_model: nameInUse }, models) {
    const shown = [nameInUse, "logistic", "lda"]
      .map((name) => models.find((model) => model.name === name))
      .find((model) => model?.curves || model?.coefficients);
    return [
      shown?.name !== nameInUse && note(withoutEffects(nameInUse, shown)),
      shown?.curves && effectCurves(shown),
      shown?.coefficients && modelCoefficients(shown),
      shown?.reason_groups?.length > 0 && reasonGroups(shown.reason_groups),
    ];
  }

  function withoutEffects(nameInUse, shown) {
    const sentences = [`The model in use, ${modelTitle(nameInUse)}, has no curves to show.`];
    if (nameInUse === "lda") {
      sentences.push("What it learned is its axes, further down.");
    }
    if (shown) {
      sentences.push(`What follows is ${modelTitle(shown.name)}'s, for comparison.`);
    }
    return sentences.join(" ");
  }

  /** The columns whose effects are summed into one reason. */
  function reasonGroups(groups) {
    const items = groups.map(({ features, opposed }) =>
      el(
        "li",
        {},
        `${features.join(", ")}.`,
        opposed.map((name) => ` ${name} runs against the rest, so it is named only when blank.`),
      ),
    );
    return [
      el("h3", {}, "Columns that make one reason"),
      note(
        "Near-copies, and columns that share a reason code, make one reason by their summed " +
          "effect. It names the column that adds the most risk.",
      ),
      el("ul", { class: "reason-groups" }, items),
    ];
  }

  /** What is particular to each kind of model. */
  function methodsSection(overview, models) {
    const figures = models.map((model) => [
      model.accuracy_by_k && accuracyByK(model),
      model.first_axis && discriminantScore(overview, model),
    ]);
    return [
      grid(figures),
      models.map((model) => model.axes?.length > 0 && discriminantAxes(overview, model)),
      models.map((model) => model.rule && ruleInWords(model.rule)),
    ];
  }

  function ruleInWords({ term, cutoff }) {
    return [
      el("h3", {}, "Rule: its one question"),
      el("p", {}, `It asks only whether ${term} is above ${formatSignificant(cutoff)}.`),
    ];
  }

  /** Each model's decision regions, and the classes along the strongest column. */
  function regionsSection(overview, models) {
    const columns = models[0].regions.y ? "two strongest columns" : "one column";
    let introduction =
      `Decision regions: each model's answer over the ${columns}, ` +
      "with any others at typical values.";
    if (overview.positive) {
      introduction += overview.policy
        ? " Blue is approved, amber is referred and orange is declined."
        : " Orange is above a cut-off of 50%, and blue is not.";
      introduction += " Within a colour, darker is riskier.";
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
