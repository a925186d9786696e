/**
 * The applicant on the Decide page: what was typed, and how it is read.
 *
 * `entries` map a column's name to its `text`, and to whether it was `entered` by the user. They
 * last through a reload, and until the tab closes.
 */
import { readNumber, writeNumber } from "./typed-numbers.js";

const STORAGE_NAME = "loanmark-applicant";
const NO_ENTRY = { text: "", entered: false };

export function storedEntries() {
  const stored = sessionStorage.getItem(STORAGE_NAME);
  return stored && new Map(JSON.parse(stored));
}

export function storeEntries(entries) {
  sessionStorage.setItem(STORAGE_NAME, JSON.stringify([...entries]));
}

/** Entries with every column at its typical value. */
export function typicalEntries({ example }) {
  return new Map(
    Object.entries(example).map(([name, value]) => {
      const text = typeof value === "number" ? writeNumber(value) : value;
      return [name, { text, entered: false }];
    }),
  );
}

/**
 * Each feature's entry as it is read: the feature, the entry, and its `value` or its `fault`.
 *
 * `remark` says how a number was read, if that is not just as it was typed.
 */
export function readEntries(features, entries) {
  return features.map((feature) => {
    const entry = entries.get(feature.name) ?? NO_ENTRY;
    return { feature, ...entry, ...readText(entry.text.trim(), feature) };
  });
}

function readText(text, { type, unit, missing_codes: codes = [] }) {
  if (text === "") {
    return { value: null };
  }
  if (type !== "number") {
    return { value: text };
  }
  if (codes.some((code) => code.toLowerCase() === text.toLowerCase())) {
    return { value: text, remark: "Read as a code for unknown" };
  }
  const { value, fault } = readNumber(text, unit);
  const reading = fault ? text : writeNumber(value);
  return { value, fault, remark: reading === text ? null : `Read as ${reading}` };
}

/** The body of /predict for these readings, or null while one has a fault or all are empty. */
export function applicantJson(readings) {
  const isEmpty = readings.every(({ value }) => value === null);
  if (isEmpty || readings.some(({ fault }) => fault)) {
    return null;
  }
  const fields = readings.map(({ feature, value }) => [feature.name, value]);
  return JSON.stringify(Object.fromEntries(fields));
}

/** The name that people see for a column. */
export function labelOf({ name, label }) {
  return label ?? name;
}
