/* The report's charts for the live version, and the list of versions. */
import { call, download } from "./client.js";
import { card, failure, fill } from "./parts.js";

const { el, table, count, fixed, percent, modelTitle } = Draw;

const row = (own) => (own.refusal ? [own.version, own.refusal, "", "", "", "", ""] : [
  own.live ? el("b", {}, `${own.version} (live)`) : own.version,
  own.created.slice(0, 16).replace("T", " "),
  count(own.rows),
  modelTitle(own.default_model),
  percent(own.accuracy),
  fixed(own.auc),
  own.policy ? `${percent(own.policy.approve_below)} to ${percent(own.policy.decline_from)}` : "none",
]);

export async function models(about) {
  const query = `?version=${about.version}`, trouble = el("div");
  const [{ versions }, ...details] = await Promise.all([call("versions"), ...about.models.map(({ name }) => call(`models/${name}${query}`))]);
  const charts = Charts.version(about, details);
  const save = () => download(`report${query}`, `loanmark-${about.version}.html`).catch((error) => fill(trouble, failure(error)));
  return [
    card("Versions", el("button", { onclick: save }, `Download the report on ${about.version}`), trouble,
      table(["Version", "Created (UTC)", "Training rows", "Default model", "Accuracy", "AUC", "Policy"], versions.reverse().map(row))),
    card("The models compared", el("span", { class: "muted" }, about.data.test_rows ? "On held-out rows" : "In cross-validation"), charts.comparison),
    card("What they learned", null, charts.learned),
    card("Decision regions", null, charts.regions),
    about.positive && card("Cut-offs", null, charts.policy),
    about.left_out.length > 0 && card("Columns left out", null, table(["Column", "Why"], about.left_out.map((own) => [own.name, own.reason]), "words")),
  ];
}
