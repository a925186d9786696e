/** The tables and notices about measured figures that Evaluate, Models and Monitor share. */
import { button, notice, setContent } from "./components.js";
import { onLiveVersion } from "./live-version.js";

const { el, note, table, modelTitle, formatCount, formatDecimal, formatPercent } = Draw;

/** The 95% interval of an evaluation's AUC: "0.806 to 0.851". */
export function formatAucInterval({ auc_interval: interval }) {
  return interval ? interval.map((auc) => formatDecimal(auc)).join(" to ") : "–";
}

/** A count with its noun: "1 row", "1,254 rows". */
export function counted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Each model's AUC and accuracy above those of always guessing, with any paired tests. */
export function modelTable(evaluations, defaultModel) {
  const [{ positive, no_information_rate: guessingAccuracy }] = evaluations;
  const hasVerdicts = evaluations.some((evaluation) => evaluation.against_default);
  const columns = [
    ["AUC", ({ auc }) => formatDecimal(auc), formatDecimal(0.5)],
    positive && ["AUC, 95% interval", formatAucInterval, ""],
    positive && ["Gini", ({ gini }) => formatDecimal(gini), formatDecimal(0)],
    ["Accuracy", ({ accuracy }) => formatPercent(accuracy), formatPercent(guessingAccuracy)],
    hasVerdicts && ["Does it really differ?", (each) => each.against_default?.verdict, ""],
  ].filter(Boolean);
  const rows = evaluations.map((evaluation) => [
    `${modelTitle(evaluation.model)}${evaluation.model === defaultModel ? " (default)" : ""}`,
    ...columns.map(([, cellOf]) => cellOf(evaluation)),
  ]);
  rows.push(["Always guessing", ...columns.map(([, , guessingCell]) => guessingCell)]);
  const headings = ["Model", ...columns.map(([heading]) => heading)];
  const meaning = positive
    ? "AUC is how often a default is ranked as riskier than a good loan. Accuracy is at a " +
      "cut-off of 50%, and says little when defaults are rare."
    : "AUC is how often a row of a class is ranked above a row of another, averaged over classes.";
  return [
    table(headings, rows, hasVerdicts ? "compared verdicts" : "compared"),
    note(`${meaning} Always guessing means predicting the commonest class for every row.`),
  ];
}

/** A table with a column for each of `items`. Each line is a name, and a function for its cells. */
export function sideBySide(headings, items, lines) {
  const rows = lines.map(([name, cellOf]) => [name, ...items.map(cellOf)]);
  const filledRows = rows.filter(([, ...cells]) => cells.some((cell) => cell !== "–"));
  return table(["", ...headings], filledRows, "words side-by-side");
}

/** A place that says so when another version goes live, since the page still shows the old one. */
export function promotionNotice({ live, signal }) {
  const container = el("div", { role: "status" });
  const refresh = button("Refresh the page", () => dispatchEvent(new Event("hashchange")));
  onLiveVersion((version) => {
    const text = `${version} is now live. This page was drawn while ${live.version} was. `;
    setContent(container, version !== live.version && notice([text, refresh]));
  }, signal);
  return container;
}
