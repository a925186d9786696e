/* Every chart, drawn from the API's replies. The console and the report both use these. */
const Charts = (() => {
  const { GOOD, BAD, REFER, GREY, PALETTE, el, table, count, fixed, brief, percent } = Draw;
  const { label, named, plot, figure, grid, stroke, modelTitle } = Draw;
  const SHARE = { tickformat: ".0%" };
  const DIVERGING = [[0, "#5b9fc9"], [0.5, "#f7f7f7"], [1, "#e0803a"]];
  const places = (items) => items.map((_, at) => at);
  const pick = (rows, key) => rows.map((row) => row[key]);
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const diagonal = (end) => ({
    x: [0, end], y: [0, end], mode: "lines", line: { color: GREY, width: 1, dash: "dot" },
    hoverinfo: "skip", showlegend: false,
  });
  const classColour = (about, at) => (about.positive ? [BAD, GOOD][at] : PALETTE[at % 8]);

  function matrix({ labels, counts }) {
    const totals = places(labels).map((at) => sum(pick(counts, at)) || 1);
    const shares = counts.map((row) => row.map((n, at) => n / totals[at]));
    if (labels.length > 5) {
      return plot([{
        type: "heatmap", z: shares.map((row) => row.map(Math.sqrt)), zmin: 0, zmax: 1, showscale: false,
        colorscale: [[0, "#f7f9fb"], [1, GOOD]], hoverinfo: "text",
        text: counts.map((row, p) => row.map((n, a) => `${label(labels[a])} predicted ${label(labels[p])}: ${n}`)),
      }], {
        x: { ...named(labels, 10), title: "Actual" },
        y: { ...named(labels, 10), title: "Predicted", autorange: "reversed" }, height: 400,
      });
    }
    const cell = (n, p, a) => {
      const node = el("td", {}, count(n));
      node.style.background = `${p === a ? GOOD : BAD}${(14 + Math.round(80 * shares[p][a])).toString(16).padStart(2, "0")}`;
      return node;
    };
    return el("table", { class: "matrix" },
      el("tr", {}, el("th"), labels.map((name) => el("th", { scope: "col" }, `actual ${name}`))),
      counts.map((row, p) => el("tr", {},
        el("th", { scope: "row" }, `predicted ${labels[p]}`), row.map((n, a) => cell(n, p, a)))));
  }

  /* `measured` is a list of evaluations, each with its `model`. */
  const matrices = (measured, caption) =>
    grid(measured[0].confusion_matrix.labels.length > 3 ? "" : "row",
      measured.map((own) => figure(modelTitle(own.model), caption(own), matrix(own.confusion_matrix))));

  const roc = (measured) => figure(
    "ROC curves", "The nearer the top left corner, the better the ranking.",
    plot([diagonal(1), ...measured.map((own, at) => ({
      x: own.roc.false_positive_rate, y: own.roc.sensitivity, mode: "lines", line: stroke(at),
      name: modelTitle(own.model),
    }))], { x: { ...SHARE, title: "Good loans refused" }, y: { ...SHARE, title: "Defaults caught" } }));

  function classAuc(measured) {
    const labels = pick(measured[0].per_class, "label");
    return figure("AUC by class", "The area under each class's ROC curve, against all the others.",
      plot(measured.map((own, at) => ({
        x: places(labels), y: pick(own.per_class, "auc"), mode: "markers", name: modelTitle(own.model),
        marker: { color: PALETTE[at], symbol: at },
      })), { x: named(labels), y: { title: "AUC" } }));
  }

  function calibration(measured) {
    const [what, how] = measured[0].positive ? ["defaults", "Default"] : ["right answers", "Right"];
    return figure(`Observed against expected ${what}`, "On the dotted line, a probability means what it says.",
      plot([diagonal(1), ...measured.map((own, at) => ({
        x: pick(own.calibration, "expected"), y: pick(own.calibration, "observed"), mode: "lines+markers",
        line: stroke(at), marker: { symbol: at }, name: modelTitle(own.model),
        text: own.calibration.map((bin) => `${count(bin.rows)} rows`),
      }))], { x: { ...SHARE, title: `${how}, expected` }, y: { ...SHARE, title: `${how}, observed` } }));
  }

  /* A long tail would squeeze most applicants into a corner, so the view ends before it. */
  function view({ values }) {
    const inner = values.length > 12 ? values.slice(2, -2) : values, room = (inner.at(-1) - inner[0]) / 4;
    return [Math.max(values[0], inner[0] - room), Math.min(values.at(-1), inner.at(-1) + room)];
  }

  function curve(own, reach) {
    const effect = { range: [-reach, reach], zeroline: true, zerolinecolor: GREY };
    const blank = own.blank_effect == null ? null : `A blank adds ${fixed(own.blank_effect, 2)}.`;
    if (own.type === "category") {
      const order = places(own.values).sort((a, b) => own.effects[a] - own.effects[b]);
      const kept = order.length > 12 ? [...order.slice(0, 6), ...order.slice(-6)] : order;
      const [names, effects, errors] = [own.values, own.effects, own.standard_errors].map((all) => kept.map((at) => all[at]));
      const more = kept.length < order.length ? `The 12 most extreme of ${order.length}. ` : "";
      return figure(own.feature, more + (blank ?? "") || null, plot([{
        type: "bar", orientation: "h", x: effects, y: places(names), width: 0.6, hoverinfo: "x",
        marker: { color: effects.map((value) => (value > 0 ? BAD : GOOD)) },
        error_x: { array: errors.map((e) => 1.96 * e), color: "#566573", thickness: 1, width: 0 },
      }], { x: effect, y: named(names, 14), height: 180 }));
    }
    const edge = (side) => ({
      x: own.values, y: own.effects.map((value, at) => value + side * 1.96 * own.standard_errors[at]),
      mode: "lines", line: { width: 0 }, hoverinfo: "skip",
    });
    const { values } = own, range = view(own);
    return figure(own.feature, blank, plot([
      edge(-1), { ...edge(1), fill: "tonexty", fillcolor: `${GOOD}22` },
      { x: values, y: own.effects, mode: values.length > 1 ? "lines" : "markers", line: stroke(0), hoverinfo: "x+y" },
    ], { x: range[0] < range[1] ? { range } : {}, y: effect, height: 180 }));
  }

  function curves(all) {
    const inView = (own, at) => own.type === "category" || (own.values[at] >= view(own)[0] && own.values[at] <= view(own)[1]);
    const size = (own) => Math.max(...own.effects.filter((_, at) => inView(own, at)).map(Math.abs));
    const reach = 1.15 * Math.max(0.5, ...all.map(size));
    return [
      el("p", { class: "muted" }, "The log odds of default that each value adds to the average applicant's, with 95% bands. All share one scale."),
      grid("small", [...all].sort((a, b) => size(b) - size(a)).map((own) => curve(own, reach))),
    ];
  }

  function coefficients({ coefficients: all, reference_class: reference }) {
    const classes = [...new Set(pick(all, "class"))], width = all.length / classes.length;
    const intro = el("p", { class: "muted" }, `Log odds against ${reference}, in each column's own units.`);
    if (all.length <= 60 || classes.length === 1) {
      const term = (own) => (classes.length > 1 ? `${own.class}: ${own.term}` : own.term);
      return [intro, table(["Term", "Coefficient", "Standard error", "Odds ratio", "p"], all.map((own) =>
        [term(own), brief(own.estimate), brief(own.standard_error), brief(own.odds_ratio), fixed(own.p_value)]))];
    }
    const rows = places(all.slice(1, width)).map((at) => classes.map((_, c) => all[c * width + at + 1]));
    const relative = (row) => row.map((own) => own.estimate / (Math.max(...pick(row, "estimate").map(Math.abs)) || 1));
    return [intro, grid("wide", figure("Coefficients", "Orange raises a class's odds and blue lowers them. Each row has its own scale.",
      plot([{
        type: "heatmap", z: rows.map(relative), zmin: -1, zmax: 1, colorscale: DIVERGING, showscale: false,
        hoverinfo: "text", text: rows.map((row) => row.map((own) => `${label(own.class)}, ${label(own.term)}: ${brief(own.estimate)}`)),
      }], { x: named(classes, 10), y: { ...named(rows.map(([own]) => own.term)), autorange: "reversed" }, height: Math.min(600, 90 + 18 * width) })))];
  }

  /* Each class's share of rows by bin. Many classes get a row each, since lines would tangle. */
  function densities(about, { edges, levels, counts }, title) {
    const x = edges ? edges.slice(1).map((edge, at) => (edge + edges[at]) / 2) : places(levels);
    const shares = about.classes.map((name) => counts[name].map((n) => n / (sum(counts[name]) || 1)));
    const across = { ...(levels && named(levels)), title };
    if (about.classes.length > 5) {
      return plot([{ type: "heatmap", x, z: shares, colorscale: [[0, "#f7f9fb"], [1, GOOD]], showscale: false, hoverinfo: "x+z" }],
        { x: across, y: { ...named(about.classes), autorange: "reversed" }, height: 400 });
    }
    return plot(shares.map((y, at) => ({
      x, y, name: label(about.classes[at]), marker: { color: classColour(about, at) },
      ...(levels ? { type: "bar" } : {
        mode: "lines", fill: "tozeroy", fillcolor: `${classColour(about, at)}22`,
        line: { ...stroke(at), color: classColour(about, at) },
      }),
    })), { x: across, y: { ...SHARE, title: "Share of the class" } });
  }

  const accuracyByK = ({ accuracy_by_k: rows, parameters }) => figure(
    "KNN: accuracy by k", `In cross-validation. k is ${parameters.k}, where the Brier score was best.`,
    plot([{
      x: places(rows), y: pick(rows, "accuracy"), mode: "lines+markers", line: stroke(0), hoverinfo: "y+text",
      text: rows.map((row) => `Brier score ${fixed(row.brier_score, 4)}`),
      marker: { size: rows.map((row) => (row.k === parameters.k ? 13 : 6)) },
    }], { x: { ...named(pick(rows, "k")), title: "Neighbours" }, y: { tickformat: ".1%" } }));

  /* Each region's name, at the cell nearest its middle. `kinds` is [y][x]. */
  function regionNames(kinds, names, xs, ys) {
    const cells = kinds.flatMap((row, j) => row.map((kind, i) => ({ kind, i, j })));
    return names.flatMap((name, kind) => {
      const own = cells.filter((cell) => cell.kind === kind);
      if (own.length <= cells.length / 100) return [];
      const [i, j] = ["i", "j"].map((key) => sum(pick(own, key)) / own.length);
      const [middle] = own.sort((a, b) => Math.hypot(a.i - i, a.j - j) - Math.hypot(b.i - i, b.j - j));
      const xanchor = xs.length > 10 && middle.i < xs.length / 8 ? "left" : "center";
      return [{ x: xs[middle.i], y: ys[middle.j], xanchor, text: label(name, 12), showarrow: false, font: { color: "#1b2733" } }];
    });
  }

  function regions({ classes, policy }, { name, regions: { x, y, predicted, risk } }) {
    const isNamed = (own) => typeof own.values[0] === "string";
    const at = (own) => (own ? (isNamed(own) ? places(own.values) : own.values) : [0]);
    const along = (own) => (own ? { ...(isNamed(own) && named(own.values, 12)), title: own.name } : { visible: false });
    const [xs, ys] = [at(x), at(y)], names = policy ? ["approve", "refer", "decline"] : classes;
    const cutoffs = policy ? [policy.approve_below, policy.decline_from] : [0.5, 0.5];
    const kinds = policy ? risk.map((row) => row.map((p) => (p >= cutoffs[0]) + (p >= cutoffs[1]))) : predicted;
    const text = kinds.map((row, j) => row.map((kind, i) => label(names[kind]) + (risk ? `: ${percent(risk[j][i])} risk` : "")));
    const bands = classes.flatMap((_, c) => [c, c + 1].map((end) => [end / classes.length, `${PALETTE[c % 8]}${["66", "33", "99"][(c >> 3) % 3]}`]));
    const [low, high] = cutoffs, shades = [[0, "#5b9fc9"], [low, "#e3eff6"], [low, "#f7dfa5"], [high, "#f7dfa5"], [high, "#f0b48a"], [1, BAD]];
    const colours = risk ? { z: risk, zmin: 0, zmax: 1, colorscale: shades } : { z: predicted, zmin: -0.5, zmax: classes.length - 0.5, colorscale: bands };
    return figure(modelTitle(name), null, plot(
      [{ type: "heatmap", x: xs, y: ys, ...colours, text, hoverinfo: "text", showscale: false }],
      { x: along(x), y: along(y), annotations: regionNames(kinds, names, xs, ys), height: 240 }));
  }

  function strategy({ strategy: rows, policy }) {
    const shapes = policy ? [{
      type: "rect", x0: policy.approve_below, x1: policy.decline_from, yref: "paper", y0: 0, y1: 1,
      fillcolor: `${REFER}33`, line: { color: REFER, width: 1 }, layer: "below",
    }] : [];
    const lines = { approved: "Approved", defaults_caught: "Defaults caught", default_rate: "Default rate of the approved" };
    return figure("What each cut-off would do", policy ? "The amber band is the policy: approved to its left, declined to its right." : null,
      plot(Object.entries(lines).map(([key, name], at) => ({ x: pick(rows, "cutoff"), y: pick(rows, key), mode: "lines", name, line: stroke(at) })),
        { x: { ...SHARE, title: "Approve below this probability of default" }, y: SHARE, shapes }));
  }

  /* The charts of one version, by section. `models` are the replies of /models/{name}. */
  function version(about, models) {
    const measured = models.map((own) => ({ model: own.name, ...(own.test ?? own.cross_validation) }));
    const logistic = models.find((own) => own.name === "logistic") ?? models.find((own) => own.name === "lda");
    const [spread] = about.spreads, colours = about.positive ? " The deeper the blue, the safer; the deeper the orange, the riskier." : "";
    return {
      comparison: [
        matrices(measured, (own) => `${percent(own.accuracy)} of ${count(own.rows)} right`),
        grid("", measured[0].roc && roc(measured), measured[0].per_class && classAuc(measured), calibration(measured)),
      ],
      learned: [
        logistic?.curves && curves(logistic.curves),
        logistic?.coefficients && coefficients(logistic),
        grid("", models.map((own) => [
          own.first_axis && figure("LDA: the classes along its score", "The less they overlap, the better.", densities(about, own.first_axis, "Discriminant score")),
          own.accuracy_by_k && accuracyByK(own),
        ])),
        models.map(({ rule }) => rule && el("p", {}, `The rule asks only whether ${rule.term} is above ${brief(rule.cutoff)}.`)),
      ],
      regions: [
        el("p", { class: "muted" }, `Each model's answer over the strongest columns, with the others at typical values.${colours}`),
        grid(about.classes.length > 5 ? "" : "row", models.map((own) => regions(about, own))),
        grid("wide", figure(`The classes by ${spread.name}`, "The strongest column on its own.", densities(about, spread, spread.name))),
      ],
      policy: about.positive ? [grid("wide", strategy(about))] : [],
    };
  }

  return { matrices, roc, calibration, version };
})();
