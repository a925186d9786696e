/** The applicant's form. It holds no state of its own: `show` makes it match the readings. */
import { labelOf } from "./applicant.js";
import { field, setRemark } from "./components.js";

const { el } = Draw;

export class ApplicantForm {
  /** `onEntry` is called with a column's name and its text, whenever the user changes one. */
  constructor(onEntry) {
    this.onEntry = onEntry;
    this.controls = new Map();
    this.element = el("form", { class: "fields", onsubmit: (event) => event.preventDefault() });
  }

  /**
   * Shows each reading, with the service's `errors` and `warnings` about it.
   *
   * A field that is already there stays in place, so typing goes on through a change of version.
   */
  show(readings, { errors = [], warnings = [] }) {
    const types = new Map(readings.map(({ feature }) => [feature.name, feature.type]));
    for (const [name, control] of this.controls) {
      if (types.get(name) !== control.type) {
        control.element.remove();
        this.controls.delete(name);
      }
    }
    for (const reading of readings) {
      const { name } = reading.feature;
      const fault = reading.fault ?? errors.find(({ field }) => field === name)?.message;
      const warning = warnings.find(({ feature }) => feature === name)?.message;
      const control = this.controlFor(reading.feature);
      control.write(reading);
      control.element.querySelector("label").textContent = fieldLabel(reading.feature);
      control.element.classList.toggle("untouched", !reading.entered);
      control.element.classList.toggle("calm", !fault && !warning);
      control.input.ariaInvalid = Boolean(fault);
      setRemark(control.input, fault ?? remarkOn(reading, warning));
    }
  }

  controlFor(feature) {
    if (!this.controls.has(feature.name)) {
      const makeControl = feature.type === "category" ? categoryControl : textControl;
      const control = makeControl(feature, (text) => this.onEntry(feature.name, text));
      this.controls.set(feature.name, { type: feature.type, ...control });
      this.element.append(control.element);
    }
    return this.controls.get(feature.name);
  }
}

function fieldLabel(feature) {
  return feature.unit ? `${labelOf(feature)} (${feature.unit})` : labelOf(feature);
}

function remarkOn({ text, entered, remark }, warning) {
  const untouched = text ? "Typical, not entered" : "Blank, not entered";
  return [entered ? remark : untouched, warning].filter(Boolean).join(". ");
}

/** Setting an input to the text that it has would still move the caret. */
function setText(input, text) {
  if (input.value !== text) {
    input.value = text;
  }
}

function textControl(feature, onText) {
  const attributes = feature.type === "date" ? { type: "date" } : { inputmode: "decimal" };
  const input = el("input", { ...attributes, autocomplete: "off" });
  input.addEventListener("input", () => onText(input.value));
  return { input, element: field("", input), write: ({ text }) => setText(input, text) };
}

/** A list of the known categories. Its last option shows a box for any other value. */
function categoryControl(feature, onText) {
  const select = el("select");
  const blankOption = el("option", { value: "" }, "(blank)");
  const otherOption = el("option", { value: "(another)" }, "Another value…");
  const otherInput = el("input", { "aria-label": "The other value", autocomplete: "off" });
  const element = field("", select);
  select.after(otherInput);
  let listed = null;

  select.addEventListener("change", () => onText(otherOption.selected ? "" : select.value));
  otherInput.addEventListener("input", () => onText(otherInput.value));

  function write({ feature: { categories }, text, entered }) {
    const isOther = (entered && otherOption.selected) || (text && !categories.includes(text));
    if (listed !== categories) {
      listed = categories;
      const options = categories.map((name) => el("option", { value: name }, name));
      select.replaceChildren(...options, blankOption, otherOption);
    }
    select.value = isOther ? otherOption.value : text;
    otherInput.hidden = !isOther;
    setText(otherInput, isOther ? text : "");
  }

  return { input: select, element, write };
}
