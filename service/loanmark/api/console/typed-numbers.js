/**
 * Numbers as people type them, read by the browser's locale and the column's unit.
 *
 * A text that the locale cannot read is refused and never guessed at: "4,5" may be half of "4,500".
 */
const DECIMAL_MARK = (0.5).toLocaleString(navigator.language).includes(",") ? "," : ".";
const GROUP_MARK = DECIMAL_MARK === "," ? "." : ",";
const MARK_NAMES = { ".": "a point", ",": "a comma" };

/** A sign, any unit before the digits, the digits with their marks, and any unit after them. */
const PARTS = /^([-+]?) ?([^\d.,+-]*)([-+]?)([\d.,' ]*[\d.,](?:e[-+]?\d+)?)([^\d.,]*)$/i;
const CURRENCY_SIGN = /^[A-Z]{0,3}\p{Sc}$/u;

/** The digits under one decimal mark. Groups are of three, or of two for lakhs and crores. */
function digitsPattern(decimalMark, groupMark) {
  const gap = `[${groupMark}' ]`;
  const whole = `\\d*|[1-9]\\d{0,2}(?:${gap}\\d{3})+|[1-9]\\d?(?:${gap}\\d{2})+${gap}\\d{3}`;
  return new RegExp(`^(${whole})(?:[${decimalMark}](\\d+))?(e[-+]?\\d+)?$`, "i");
}

/** The `value` of a typed number or, if it has none, the `fault` that says why. */
export function readNumber(text, columnUnit) {
  const plain = text.replaceAll(/\s+/g, " ").replaceAll("−", "-").replaceAll("’", "'");
  const [, sign, before, innerSign, digits, after] = PARTS.exec(plain) ?? [];
  if (!digits || (sign && innerSign)) {
    return { fault: `Enter a number, such as ${writeNumber(1250.5)}` };
  }
  const unit = `${before} ${after}`.trim();
  if (unit && !suitsColumn(unit, columnUnit)) {
    const usual = columnUnit ? `is in ${columnUnit}` : "has no unit";
    return { fault: `Leave out "${unit}": this column ${usual}.` };
  }
  const [, whole, fraction = "0", power = ""] =
    digitsPattern(DECIMAL_MARK, GROUP_MARK).exec(digits.trim()) ?? [];
  if (whole === undefined) {
    return { fault: markFault(digits.trim()) };
  }
  const value = Number(`${sign}${innerSign}${whole.replaceAll(/\D/g, "")}.${fraction}${power}`);
  return Number.isFinite(value) ? { value } : { fault: "This number is too large." };
}

/** A number as this locale types it, with no separators. */
export function writeNumber(value) {
  return String(value).replace(".", DECIMAL_MARK);
}

/** A currency sign does not change a number's size, so a column without a unit may have one. */
function suitsColumn(unit, columnUnit) {
  const key = (text) => text.toLowerCase().replaceAll(".", "").replace(/s$/, "");
  return columnUnit ? key(unit) === key(columnUnit) : CURRENCY_SIGN.test(unit);
}

function markFault(digits) {
  if (/[.,]$/.test(digits)) {
    return "This number is not finished.";
  }
  const marks = `Decimals follow ${MARK_NAMES[DECIMAL_MARK]} here, as in ${writeNumber(1250.5)}`;
  return `${marks}, and ${MARK_NAMES[GROUP_MARK]} or a space only groups thousands.`;
}
