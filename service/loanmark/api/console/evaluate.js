/**
 * The Evaluate page: a labelled CSV file, and how any version does on it.
 *
 * The results are drawn from `choices` alone, and are taken down whenever one of those changes.
 */
import { rememberParameters } from "./address.js";
import { button, card, emptyState, field, loadInto } from "./components.js";
import { ENCODINGS, DECIMAL_MARKS, openUpload } from "./evaluate-upload.js";
import { evaluationResults } from "./evaluate-results.js";
import { promotionNotice } from "./figures.js";
import { chosenVersion, versionOptions } from "./versions.js";

const { el, note } = Draw;

export async function evaluatePage({ live, parameters, signal }) {
  const opened = await chosenVersion({ live, parameters });
  const choices = {
    file: null,
    version: opened.version,
    encoding: ENCODINGS.has(parameters.encoding) ? parameters.encoding : "",
    decimal: DECIMAL_MARKS.has(parameters.decimal) ? parameters.decimal : "",
    cutoff: parameters.cutoff,
  };
  const fileName = el("p", { role: "status" });
  const results = el("div", {}, emptyState("The results will appear here."));

  function remember(changes) {
    const { version, encoding, decimal, cutoff } = Object.assign(choices, changes);
    if (!signal.aborted) {
      const isLive = version === live.version;
      rememberParameters({ version: isLive ? null : version, encoding, decimal, cutoff });
    }
  }

  function choose(changes) {
    remember(changes);
    if (choices.file) {
      fileName.textContent = choices.file.name;
      const chosen = { ...choices };
      loadInto(results, async () => {
        const overview = await chosenVersion({ live, parameters: chosen });
        const upload = await openUpload(chosen);
        const cutoff = { text: chosen.cutoff, onChange: (text) => remember({ cutoff: text }) };
        return evaluationResults({ overview, live, upload, cutoff });
      });
    }
  }

  function choiceField(label, name, options) {
    const onchange = (event) => choose({ [name]: event.target.value });
    return field(label, el("select", { onchange }, options));
  }

  const form = el(
    "div",
    { class: "inline" },
    choiceField("Version", "version", versionOptions(live, choices.version)),
    choiceField("Encoding", "encoding", optionsOf(ENCODINGS, choices.encoding)),
    choiceField("Decimal mark", "decimal", optionsOf(DECIMAL_MARKS, choices.decimal)),
  );
  const zone = dropZone((file) => choose({ file }), fileName);
  return [
    promotionNotice({ live, signal }),
    card({ title: "Evaluate on rows whose outcome you know" }, form, zone),
    results,
  ];
}

function optionsOf(titles, selected) {
  return [...titles].map(([value, title]) =>
    el("option", { value, selected: value === selected }, title),
  );
}

/** A place to drop a file, with a button to choose one. It calls `onFile` with either. */
function dropZone(onFile, fileName) {
  const input = el("input", { type: "file", accept: ".csv,.tsv,.txt", hidden: true });
  const zone = el(
    "div",
    { class: "drop" },
    note("Drop a CSV file with the version's columns and each row's outcome. Nothing is stored."),
    button("Choose a file", () => input.click()),
    input,
    fileName,
  );

  function take([file]) {
    if (file) {
      onFile(file);
    }
  }

  input.addEventListener("change", () => {
    take(input.files);
    input.value = ""; // or choosing the same file, once it is corrected, would be no change
  });
  zone.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    take(event.dataTransfer.files);
  });
  return zone;
}
