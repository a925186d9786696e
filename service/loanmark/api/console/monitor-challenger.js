/** The Monitor's card on how another version would have decided on the same applicants. */
import { card, notice, stat, statRow, subtitle } from "./components.js";
import { counted } from "./figures.js";

const { el, note, table, formatCount, formatDecimal, formatPercent } = Draw;

const DECISIONS = { approve: "approved", refer: "referred", decline: "declined" };

export function challengerCard(replay) {
  const { version } = replay;
  const heading = {
    title: `The challenger, ${version}`,
    aside: subtitle(`Replayed on ${counted(replay.replayed, "applicant")}`),
  };
  return card(
    heading,
    replay.not_replayed > 0 && notReplayedNotice(replay),
    replay.replayed > 0 && [
      statRow(
        stat("Newly approved", formatCount(replay.newly_approved.decisions), "approve"),
        stat("Newly declined", formatCount(replay.newly_declined.decisions), "decline"),
        stat("AUC as recorded", formatDecimal(replay.recorded_auc)),
        stat(`AUC of ${version}`, formatDecimal(replay.challenger_auc)),
      ),
      note(`Both AUCs are on the ${counted(replay.outcomes_known, "loan")} with an outcome.`),
      replay.training_rows > 0 &&
        notice(
          `${version} was trained on ${formatCount(replay.training_rows)} of those, which ` +
            "can flatter its AUC.",
        ),
      swapTable(replay),
      note("Reviews play no part. Few of the newly approved were lent to, so few have an outcome."),
    ],
  );
}

function notReplayedNotice({ not_replayed: count, not_replayed_reasons: reasons }) {
  const causes = reasons.map(
    ({ column, reason, records }) => `${column} is ${reason} in ${formatCount(records)}`,
  );
  return notice(`${counted(count, "decision")} could not be replayed: ${causes.join("; ")}.`);
}

/** The applicants by their recorded decision and by the challenger's. */
function swapTable({ version, table: cells }) {
  const decisions = Object.keys(DECISIONS);
  const rows = decisions.map((recorded) => [
    `Was ${DECISIONS[recorded]}`,
    ...decisions.map((challenger) =>
      swapCell(cells.find((cell) => cell.recorded === recorded && cell.challenger === challenger)),
    ),
  ]);
  const headings = decisions.map((decision) => `${version} would ${decision}`);
  return table(["", ...headings], rows, "swaps");
}

function swapCell({ decisions, outcomes_known: known, default_rate: defaultRate }) {
  const outcomes = `${formatPercent(defaultRate)} of ${formatCount(known)} known defaulted`;
  return [
    el("b", {}, formatCount(decisions)),
    known > 0 && el("div", { class: "muted" }, outcomes),
  ];
}
