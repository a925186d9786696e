/* A loan frontend in small: a form built from /models, answered by /predict. */
import { call, curl } from "./client.js";
import { bars, card, failure, field, fill, notice, reasons, verdict } from "./parts.js";

const { el, table, percent, modelTitle } = Draw;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
let remembered = null;

/* Another version has gone live, with its own columns and policy. */
const redraw = () => dispatchEvent(new Event("hashchange"));

function input(feature) {
  if (feature.type === "number") return el("input", { inputmode: "decimal", autocomplete: "off", placeholder: "blank" });
  return el("select", {}, feature.categories.map((name) => el("option", { value: name }, name)), el("option", { value: "" }, "(blank)"));
}

function scale({ approve_below: low, decline_from: high }, risk) {
  const [approve, refer, mark] = [el("span"), el("span"), el("i")];
  [approve.style.width, refer.style.width, mark.style.left] = [low, high - low, risk].map((share) => `${100 * share}%`);
  return [
    el("div", { class: "scale" }, approve, refer, el("span"), mark),
    el("p", { class: "muted" }, `The policy approves below ${percent(low)} and declines from ${percent(high)}.`),
  ];
}

function results(about, answers) {
  const chief = answers.find((answer) => answer.model === about.default_model), { positive, policy } = about;
  const likeliest = Object.entries(chief.probabilities).sort((a, b) => b[1] - a[1]).slice(0, 5);
  return [
    card("Answer", el("span", { class: "muted" }, `${modelTitle(chief.model)}, ${chief.version}`),
      verdict(chief, positive),
      policy && scale(policy, chief.probabilities[positive]),
      positive && !policy && el("p", { class: "muted" }, "There is no decision without a policy. Set one with: loanmark policy"),
      !positive && bars(likeliest.map(([name, share]) => [name, share, percent(share)]), "calm"),
      chief.warnings.length > 0 && notice(`Some values are unlike any in training${policy ? ", so this applicant is referred" : ""}.`)),
    chief.reasons && card("What raises the risk", null, reasons(chief)),
    card("What each model says", null, table(
      ["Model", "Prediction", positive ? `Probability of ${positive}` : "Probability", ...(policy ? ["Decision"] : [])],
      answers.map((own) => [modelTitle(own.model), own.prediction, percent(own.probabilities[positive ?? own.prediction]), ...(policy ? [own.decision] : [])]))),
  ];
}

export function decide(about) {
  const inputs = new Map(about.features.map((feature) => [feature.name, input(feature)]));
  const [output, trouble, line] = [el("div", { "aria-live": "polite" }), el("div"), el("pre", { tabindex: 0 })];
  let turn = 0, timer;

  function mark(errors, warnings = []) {
    for (const [name, node] of inputs) {
      const error = errors.find((own) => own.field === name);
      node.ariaInvalid = Boolean(error);
      node.nextSibling.textContent = (error ?? warnings.find((own) => own.feature === name))?.message ?? "";
    }
  }

  async function ask() {
    const mine = ++turn, errors = [];
    const applicant = Object.fromEntries(about.features.map(({ name, type }) => {
      const text = inputs.get(name).value.trim();
      if (!text || type !== "number") return [name, text || null];
      if (!NUMBER.test(text) || !Number.isFinite(Number(text))) errors.push({ field: name, message: "Enter a number, such as 1250.5" });
      return [name, Number(text)];
    }));
    try {
      if (errors.length) throw Object.assign(new Error("Correct the marked fields to get an answer."), { errors });
      const body = JSON.stringify(applicant);
      const answers = await Promise.all(about.models.map(({ name }) => call(`predict?model=${name}`, { body })));
      if (mine !== turn) return;
      remembered = applicant;
      if (answers.some((own) => own.version !== about.version)) return redraw();
      line.textContent = curl("predict", body);
      mark([], answers[0].warnings);
      fill(trouble);
      fill(output, results(about, answers));
    } catch (error) {
      if (mine !== turn) return;
      if (!errors.length && (await call("models").catch(() => about)).version !== about.version) return redraw();
      mark(error.errors ?? []);
      fill(trouble, failure(error));
    }
    output.classList.toggle("stale", trouble.textContent !== "");
  }

  function start(applicant) {
    for (const [name, node] of inputs) node.value = applicant[name] ?? "";
    ask();
  }

  const form = el("form", { class: "fields", onsubmit: (event) => event.preventDefault() },
    about.features.map(({ name, unit }) => field(unit ? `${name} (${unit})` : name, inputs.get(name))));
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(ask, 120);
  });
  const copy = navigator.clipboard && el("button", { onclick: () => navigator.clipboard.writeText(line.textContent) }, "Copy");
  start({ ...about.example, ...remembered });
  return el("div", { class: "split" },
    card("Applicant", el("button", { onclick: () => start(about.example) }, "Reset to typical values"), form,
      el("p", { class: "muted" }, "The answer follows as you type. Nothing here is stored.")),
    el("div", {}, trouble, output, card("The same request with curl", copy, line)));
}
