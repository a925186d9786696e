/* Pieces that the pages share. */
const { el, fixed, percent } = Draw;
let fields = 0;

export const card = (title, action, ...body) =>
  el("section", { class: "card" }, el("div", { class: "heading" }, el("h2", {}, title), action), body);
export const stat = (name, value, kind) => el("div", {}, el("span", { class: "muted" }, name), el("b", { class: kind }, value));
export const notice = (text) => el("p", { class: "notice" }, text);
export const failure = (error) => el("p", { class: "notice error", role: "alert" }, error.message);
export const empty = (text) => el("p", { class: "state" }, text);
export const fill = (node, ...children) => node.replaceChildren(el("div", {}, children));

export function field(name, input) {
  input.id = `field-${fields++}`;
  const remark = el("p", { class: "remark", id: `${input.id}-remark`, "aria-live": "polite" });
  input.setAttribute("aria-describedby", remark.id);
  return el("div", {}, el("label", { for: input.id }, name), input, remark);
}

/* Fills `node` with what `build` resolves to, or with its error. The latest call wins. */
export async function load(node, build) {
  const turn = (node.turn = Symbol());
  fill(node, el("p", { class: "state", role: "status" }, "Loading…"));
  const retry = el("button", { onclick: () => load(node, build) }, "Try again");
  const content = await build().catch((error) => [failure(error), !error.errors?.length && retry]);
  if (node.turn === turn) fill(node, content);
}

/* Each row is [name, length from 0 to 1, figure]. */
export const bars = (rows, kind = "") => el("div", { class: "bars" }, rows.map(([name, length, shown]) => {
  const bar = el("div", { class: `bar ${kind}` });
  bar.style.width = `max(2px, ${100 * length}%)`;
  return [el("span", {}, name), el("div", {}, bar), el("span", {}, shown)];
}));

export function verdict(answer, positive) {
  const shown = positive ?? answer.prediction;
  const marks = { approve: "✓ Approve", refer: "? Refer", decline: "✕ Decline" };
  return el("div", { class: "stats" },
    answer.decision ? stat("Decision", marks[answer.decision], answer.decision) : stat("Prediction", answer.prediction),
    stat(`Probability of ${shown}`, percent(answer.probabilities[shown])),
    answer.score != null && stat("Score", fixed(answer.score, 0)));
}

export function reasons({ reasons: all }) {
  if (!all.length) return el("p", { class: "muted" }, "No value raises the risk above the average applicant's.");
  const size = (reason) => reason.shortfall ?? reason.effect, longest = Math.max(1, ...all.map(size));
  const against = all[0].shortfall == null ? "the average applicant" : "each column's best value";
  return [
    bars(all.map((own) => [`${own.feature}: ${own.value ?? "blank or new"}`, size(own) / longest, `× ${fixed(Math.exp(size(own)), 2)}`])),
    el("p", { class: "muted" }, `How much each value multiplies the odds of default, against ${against}.`),
  ];
}
