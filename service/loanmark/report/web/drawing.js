/**
 * The building blocks of every page: elements, number formats and Plotly plots.
 *
 * Text from users, such as a column's name, only ever becomes a text node or is escaped.
 */
const Draw = (() => {
  // Okabe and Ito's palette, which holds under every common kind of colour blindness.
  const GOOD = "#0072b2";
  const BAD = "#d55e00";
  const REFER = "#e69f00";
  const GREY = "#8794a1";
  const INK = "#1b2733";
  const MUTED = "#566573";
  const PALETTE = [GOOD, BAD, "#009e73", "#cc79a7", REFER, "#56b4e9", INK, "#b5a800"];
  const DASHES = ["solid", "dash", "dot", "dashdot"];
  const MODEL_TITLES = {
    knn: "KNN",
    logistic: "Logistic",
    lda: "LDA",
    rule: "Rule",
    forest: "Forest",
  };
  const MAX_TICKS = 30;
  const LONGEST_UNBROKEN_WORD = 18;
  // The room that text takes in a plot, in pixels.
  const LINE_HEIGHT = 14;
  const TITLE_CHARACTER_WIDTH = 6.5;

  /** The options of an axis whose values are shares, shown as whole percentages. */
  const PERCENT_AXIS = { tickformat: ".0%" };

  // Elements

  /**
   * A new element: `document.createElement`, with attributes and children.
   *
   * An attribute such as `onclick` adds a listener. Children are nodes, text or nested arrays of
   * them. Attributes and children that are null, undefined or false are left out, so that
   * `condition && child` works.
   */
  function el(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) {
        element.addEventListener(name.slice(2), value);
      } else if (isPresent(value)) {
        element.setAttribute(name, value === true ? "" : value);
      }
    }
    element.append(...children.flat(Infinity).filter(isPresent));
    return element;
  }

  function isPresent(value) {
    return value != null && value !== false;
  }

  /** A paragraph of secondary text. */
  function note(text) {
    return el("p", { class: "muted" }, text);
  }

  /** A table that scrolls when it is too wide. The class "words" aligns its cells to the left. */
  function table(headings, rows, className) {
    const headingCells = headings.map((heading) => el("th", { scope: "col" }, heading));
    const head = el("thead", {}, el("tr", {}, headingCells));
    const body = el("tbody", {}, rows.map(tableRow));
    return el(
      "div",
      { class: "scroll", tabindex: 0 },
      el("table", { class: className }, head, body),
    );
  }

  function tableRow(values) {
    const cells = values.map((value) => el("td", {}, value));
    return el("tr", {}, cells);
  }

  /** A plot or a table under its title and an optional caption, which is text or nodes. */
  function figure(title, caption, body) {
    const captionElement = caption ? el("p", {}, caption) : null;
    if (body.classList.contains("plot")) {
      body.setAttribute("aria-label", `${title}. ${captionElement?.textContent ?? ""}`);
    }
    const heading = el("figcaption", {}, el("h3", {}, title), captionElement);
    return el("figure", {}, heading, body);
  }

  /** A grid of figures. `layout` is "small", "row" or "wide", as base.css defines them. */
  function grid(figures, layout = "") {
    return el("div", { class: `charts ${layout}` }, figures);
  }

  // Text. A missing number is shown as a dash.

  /** A whole number with thousands separators: 1,254. */
  function formatCount(value) {
    return value == null ? "–" : value.toLocaleString("en-US", { maximumFractionDigits: 0 });
  }

  /** A number with a fixed count of decimals: 0.830. */
  function formatDecimal(value, decimals = 3) {
    return value == null ? "–" : value.toFixed(decimals);
  }

  /** A number to four significant digits: 0.001235. */
  function formatSignificant(value) {
    return value == null ? "–" : String(Number(value.toPrecision(4)));
  }

  /** A share as a percentage: 28.2%. */
  function formatPercent(share, decimals = 1) {
    return share == null ? "–" : `${(100 * share).toFixed(decimals)}%`;
  }

  /** The 95% interval of an evaluation's Gini, which is 2 × AUC − 1: "0.612 to 0.701". */
  function formatGiniInterval({ auc_interval: interval }) {
    return interval ? interval.map((auc) => formatDecimal(2 * auc - 1)).join(" to ") : "–";
  }

  /** A model's name as it is shown: "LDA" for "lda". */
  function modelTitle(name) {
    return MODEL_TITLES[name] ?? name;
  }

  // Arrays

  /** The positions of the items: 0, 1, 2 and so on. */
  function indices(items) {
    return items.map((_, index) => index);
  }

  /** One field of every row. */
  function pluck(rows, key) {
    return rows.map((row) => row[key]);
  }

  function sum(values) {
    return values.reduce((total, value) => total + value, 0);
  }

  // Plots

  /** Text in lines of about `lineLength`. It breaks between words, and inside a very long one. */
  function wrapText(value, lineLength) {
    const longestWord = Math.max(lineLength, LONGEST_UNBROKEN_WORD);
    const words = String(value).match(new RegExp(`[^\\s_/]{1,${longestWord}}[\\s_/]?|.`, "gsu"));
    const lines = [""];
    for (const word of words ?? []) {
      if (lines.at(-1) && (lines.at(-1) + word).trimEnd().length > lineLength) {
        lines.push("");
      }
      lines[lines.length - 1] += word;
    }
    return lines;
  }

  /** Text for use inside a plot: whole, wrapped, and escaped because Plotly reads it as HTML. */
  function plotLabel(value, lineLength = 28) {
    return wrapText(value, lineLength)
      .map((line) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"))
      .join("<br>");
  }

  /** The height that an upright axis needs for these names, once they are wrapped. */
  function namesHeight(names, lineLength = 18) {
    const lineCount = Math.max(...names.map((name) => wrapText(name, lineLength).length));
    return Math.min(names.length, MAX_TICKS) * (LINE_HEIGHT * lineCount + 3);
  }

  /**
   * The options of an axis of names, whose traces give each name's index.
   *
   * Given the names themselves, Plotly would read "1" as a number and "2020-01" as a date.
   */
  function categoryAxis(names, lineLength = 18) {
    const step = Math.ceil(names.length / MAX_TICKS);
    const tickvals = indices(names).filter((index) => index % step === 0);
    const ticktext = tickvals.map((index) => plotLabel(names[index], lineLength));
    const tickangle = ticktext.every((text) => text.length < 3) ? 0 : "auto";
    return { tickvals, ticktext, tickangle, showgrid: false, range: [-0.5, names.length - 0.5] };
  }

  /** The colour of a plot's series. The palette repeats. */
  function seriesColor(index) {
    return PALETTE[index % PALETTE.length];
  }

  /** The line of a plot's series. Dashes tell the lines apart in print, and when colours repeat. */
  function seriesLine(index) {
    const dashIndex = index < PALETTE.length ? index : Math.floor(index / PALETTE.length);
    return { color: seriesColor(index), dash: DASHES[dashIndex % DASHES.length], width: 2 };
  }

  /** An axis's layout. Its title wraps to fit the plot's `length` along that axis. */
  function axisLayout(length, { title, ...overrides } = {}) {
    const defaults = {
      gridcolor: "#edf0f3",
      zeroline: false,
      automargin: true,
      fixedrange: true,
      ticks: "",
      ticklabelstandoff: 3,
    };
    if (title) {
      const lineLength = Math.floor((0.8 * length) / TITLE_CHARACTER_WIDTH);
      defaults.title = { text: plotLabel(title, lineLength), standoff: 8, font: { size: 12 } };
    }
    return { ...defaults, ...overrides };
  }

  function plotLayout(traces, { x, y, ...overrides }) {
    return {
      xaxis: axisLayout(overrides.width, x),
      yaxis: axisLayout(overrides.height, y),
      margin: { l: 8, r: 12, t: 8, b: 8 },
      font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: MUTED },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      hovermode: "closest",
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
      showlegend: traces.filter((trace) => trace.name).length > 1,
      ...overrides,
    };
  }

  const redrawByPlot = new WeakMap();

  /**
   * A Plotly plot, which is drawn once it has a width and again when that changes.
   *
   * The options `x` and `y` are those of the axes. Any others go to Plotly's layout.
   */
  function plot(traces, { height = 280, ...options } = {}) {
    const container = el("div", { class: "plot", role: "img" });
    container.style.height = `${height}px`;
    let drawnWidth = 0;

    function redraw() {
      if (!container.isConnected) {
        Plotly.purge(container);
        return;
      }
      const width = container.clientWidth;
      if (width > 0 && width !== drawnWidth) {
        drawnWidth = width;
        const layout = plotLayout(traces, { width, height, ...options });
        Plotly.react(container, traces, layout, { displayModeBar: false });
      }
    }

    new ResizeObserver(() => requestAnimationFrame(redraw)).observe(container);
    redrawByPlot.set(container, redraw);
    return container;
  }

  /** Draws the page's plots without waiting for the next frame. */
  function drawPlotsNow() {
    document.querySelectorAll(".plot").forEach((container) => redrawByPlot.get(container)());
  }

  /** A heat map's colour scale for shares, from nearly white to blue. */
  const BLUES = [
    [0, "#f7f9fb"],
    [1, GOOD],
  ];

  return {
    GOOD,
    BAD,
    REFER,
    GREY,
    INK,
    MUTED,
    PALETTE,
    BLUES,
    PERCENT_AXIS,
    el,
    note,
    table,
    figure,
    grid,
    formatCount,
    formatDecimal,
    formatSignificant,
    formatPercent,
    formatGiniInterval,
    modelTitle,
    indices,
    pluck,
    sum,
    plotLabel,
    namesHeight,
    categoryAxis,
    seriesColor,
    seriesLine,
    plot,
    drawPlotsNow,
  };
})();
