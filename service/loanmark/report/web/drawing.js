/* Elements, numbers and plots. Users' text only ever becomes a text node, or is escaped. */
const Draw = (() => {
  const GOOD = "#0072b2", BAD = "#d55e00", REFER = "#e69f00", GREY = "#8794a1";
  const PALETTE = [GOOD, BAD, "#009e73", "#cc79a7", REFER, "#56b4e9", "#1b2733", "#b5a800"];
  const DASHES = ["solid", "dash", "dot", "dashdot"];
  const TITLES = { knn: "KNN", logistic: "Logistic", lda: "LDA", rule: "Rule", forest: "Forest" };

  function el(tag, attributes = {}, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
    }
    node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
    return node;
  }

  const table = (header, rows, kind) =>
    el("div", { class: "scroll", tabindex: 0 }, el("table", { class: kind },
      el("thead", {}, el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)))),
      el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell)))))));

  const orDash = (format) => (value, ...rest) => (value == null ? "–" : format(value, ...rest));
  const count = orDash((value) => value.toLocaleString("en-US", { maximumFractionDigits: 0 }));
  const fixed = orDash((value, digits = 3) => value.toFixed(digits));
  const brief = orDash((value) => String(Number(value.toPrecision(4))));
  const percent = orDash((value, digits = 1) => `${(100 * value).toFixed(digits)}%`);

  /* Plotly reads its labels as a kind of HTML. */
  function label(text, most = 28) {
    const whole = String(text), cut = whole.length > most ? `${whole.slice(0, most - 1)}…` : whole;
    return cut.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  }

  /* An axis of names. Positions stand for them, so that "1" and "2020-01" stay names. */
  function named(names, most = 18) {
    const every = Math.ceil(names.length / 30);
    const tickvals = names.map((_, at) => at).filter((at) => at % every === 0);
    const ticktext = tickvals.map((at) => label(names[at], most));
    const tickangle = ticktext.every((text) => text.length < 3) ? 0 : "auto";
    return { tickvals, ticktext, tickangle, showgrid: false, range: [-0.5, names.length - 0.5] };
  }

  const axis = ({ title, ...rest } = {}) => ({
    gridcolor: "#edf0f3", zeroline: false, automargin: true, fixedrange: true, ticks: "", ticklabelstandoff: 3,
    ...(title && { title: { text: label(title, 60), standoff: 8 } }), ...rest,
  });

  /* A plot is drawn once it has a width, and again when that changes. */
  function plot(traces, { x, y, height = 280, ...layout } = {}) {
    const node = el("div", { class: "plot", role: "img" });
    node.style.height = `${height}px`;
    let drawn = 0;
    new ResizeObserver(() => requestAnimationFrame(() => {
      const width = node.clientWidth;
      if (!node.isConnected) Plotly.purge(node);
      if (!width || width === drawn) return;
      drawn = width;
      Plotly.react(node, traces, {
        width, height, xaxis: axis(x), yaxis: axis(y), margin: { l: 8, r: 12, t: 8, b: 8 },
        font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#566573" },
        paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", hovermode: "closest",
        legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
        showlegend: traces.filter((trace) => trace.name).length > 1, ...layout,
      }, { displayModeBar: false });
    })).observe(node);
    return node;
  }

  function figure(title, caption, body) {
    if (body.classList.contains("plot")) body.setAttribute("aria-label", `${title}. ${caption ?? ""}`);
    return el("figure", {}, el("figcaption", {}, el("h3", {}, title), caption && el("p", {}, caption)), body);
  }

  const grid = (kind, ...figures) => el("div", { class: `charts ${kind}` }, figures);
  const stroke = (at) => ({ color: PALETTE[at % 8], dash: DASHES[(at < 8 ? at : at >> 3) % 4], width: 2 });
  const modelTitle = (name) => TITLES[name] ?? name;

  return {
    GOOD, BAD, REFER, GREY, PALETTE,
    el, table, count, fixed, brief, percent, label, named, plot, figure, grid, stroke, modelTitle,
  };
})();
