/** The card on the Decide page that records the decision under an application ID. */
import { addressOf } from "./address.js";
import { DECISION_LABELS } from "./answer.js";
import { fetchJson } from "./client.js";
import { card, errorPanel, field, setContent } from "./components.js";

const { el, note } = Draw;

export class RecordCard {
  constructor() {
    this.idInput = el("input", { required: true, maxlength: 200, autocomplete: "off" });
    this.confirmation = el("input", { type: "checkbox", required: true });
    this.confirmationRow = el(
      "label",
      { class: "check" },
      this.confirmation,
      "The fields that I did not enter are right for this applicant",
    );
    this.submitButton = el("button", { class: "primary" }, "Record the decision");
    this.result = el("div", { role: "status" });
    this.applicant = null;

    const form = el(
      "form",
      { onsubmit: (event) => this.submit(event) },
      this.confirmationRow,
      el("div", { class: "inline" }, field("Application ID", this.idInput), this.submitButton),
    );
    const explanation = note("Nothing is stored until you record it. The live version decides.");
    this.element = card({ title: "Record" }, form, this.result, explanation);
  }

  /**
   * `applicant` is the form's JSON. It can be recorded only while it `isAnswered` on screen.
   *
   * If it `hasUntouched` fields, which were not entered, they must be confirmed.
   */
  show({ applicant, isAnswered, hasUntouched }) {
    if (applicant !== this.applicant) {
      this.applicant = applicant;
      this.confirmation.checked = false;
      setContent(this.result);
    }
    this.submitButton.disabled = !isAnswered;
    this.confirmation.disabled = this.confirmationRow.hidden = !hasUntouched;
  }

  async submit(event) {
    event?.preventDefault();
    const { applicant } = this;
    const body = `{"id": ${JSON.stringify(this.idInput.value.trim())}, "applicant": ${applicant}}`;
    setContent(this.result, note("Recording…"));
    let content;
    try {
      content = recordedNote(await fetchJson("decisions", { body }));
    } catch (error) {
      // The same ID and applicant are never stored twice, so it is safe to send them again.
      content = errorPanel(error, () => this.submit());
    }
    if (applicant === this.applicant) {
      setContent(this.result, content);
    }
  }
}

function recordedNote({ id, decision, version }) {
  const link = el("a", { href: addressOf("decisions", { id }) }, id);
  const label = el("b", { class: decision }, DECISION_LABELS[decision]);
  return el("p", {}, "Recorded as ", link, ": ", label, `, by ${version}.`);
}
