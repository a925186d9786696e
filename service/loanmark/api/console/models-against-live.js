/** A version beside the live one: their figures, their policies and the columns that differ. */
import { addressOf } from "./address.js";
import { card, formatTimestamp } from "./components.js";
import { counted, formatAucInterval, sideBySide } from "./figures.js";
import { describeCosts, describeCutoffs, describeRule } from "./models-policy.js";

const { el, note, modelTitle, formatCount, formatDecimal, formatPercent } = Draw;

const MAX_CATEGORIES_NAMED = 8;

export function againstLiveCard(overview, live) {
  const sides = [overview, live];
  const headings = [overview.version, `${live.version} (live)`];
  const evaluateAddress = addressOf("evaluate", { version: overview.version });
  const columnLines = differingColumns(sides);
  return card(
    { title: `${overview.version} beside the live version` },
    sideBySide(headings, sides, Object.entries(LINES)),
    note([
      "Each version is measured on its own rows. To test whether they really differ, ",
      el("a", { href: evaluateAddress }, "evaluate both on one file"),
      ".",
    ]),
    el("h3", {}, "Columns that differ"),
    columnLines.length > 0
      ? sideBySide(headings, sides, columnLines)
      : note("None: the two take the same columns."),
  );
}

/** The rows of the table, each with the function that gives a version's cell. */
const LINES = {
  "Created (UTC)": ({ created }) => formatTimestamp(created),
  "Trained on": ({ data }) => `${formatCount(data.training_rows)} rows of ${data.file}`,
  Predicts: ({ target, positive }) => (positive ? `${target} is ${positive}` : target),
  "Default model": (side) => `${modelTitle(side.default_model)} (transform: ${side.transform})`,
  "Measured on": ({ data }) =>
    data.test_rows ? counted(data.test_rows, "held-out row") : "the training rows, in folds",
  Gini: (side) => formatDecimal(measured(side).gini),
  AUC: (side) => formatDecimal(measured(side).auc),
  "AUC, 95% interval": (side) => formatAucInterval(measured(side)),
  Accuracy: (side) => formatPercent(measured(side).accuracy),
  Policy: ({ policy, positive }) => (policy ? describeCutoffs(policy) : positive ? "none" : "–"),
  Costs: ({ policy }) => (policy && describeCosts(policy)) ?? "–",
  Rules: ({ rule_results: rules }) =>
    rules.length > 0 ? rules.map((rule) => el("div", {}, describeRule(rule))) : "–",
  Approved: (side) => formatPercent(decisionsOf(side)?.approved),
  Referred: (side) => formatPercent(decisionsOf(side)?.referred),
  Declined: (side) => formatPercent(decisionsOf(side)?.declined),
  "Default rate of the approved": (side) => formatPercent(decisionsOf(side)?.default_rate),
  "Profit per applicant": (side) => formatDecimal(decisionsOf(side)?.profit, 2),
};

function measured({ models, default_model: defaultModel }) {
  const model = models.find(({ name }) => name === defaultModel);
  return model.test ?? model.cross_validation;
}

function decisionsOf({ policy_results: results }) {
  return (results?.held_out ?? results?.out_of_fold)?.decisions;
}

/** A line for each column that the two versions do not describe alike. */
function differingColumns(sides) {
  const columns = sides.flatMap(({ features, derived }) => [...features, ...derived]);
  const names = new Set(columns.map(({ name }) => name));
  return [...names]
    .map((name) => [name, (side) => describeColumn(name, side, sides)])
    .filter(([, cellOf]) => cellOf(sides[0]) !== cellOf(sides[1]));
}

function describeColumn(name, side, sides) {
  const named = (columns) => columns.find((column) => column.name === name);
  const derived = named(side.derived);
  if (derived) {
    return `${derived.formula.replace("_", " ")}: ${derived.inputs.join(", ")}`;
  }
  const feature = named(side.features);
  if (!feature) {
    return "not used";
  }
  const otherCategories = named(sides.find((other) => other !== side).features)?.categories;
  const extra = feature.categories?.filter((each) => otherCategories?.includes(each) === false);
  return [
    feature.type,
    feature.unit && ` in ${feature.unit}`,
    extra?.length > 0 && `, also with ${extra.slice(0, MAX_CATEGORIES_NAMED).join(", ")}`,
    extra?.length > MAX_CATEGORIES_NAMED && " and more",
    named(side.left_out) && ", not scored itself",
  ]
    .filter(Boolean)
    .join("");
}
