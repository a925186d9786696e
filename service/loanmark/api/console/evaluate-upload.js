/** Sending the chosen file to the evaluate routes, and putting their advice in the form's words. */
import { withQuery } from "./address.js";
import { fetchJson, LONG_TIMEOUT_SECONDS, RequestError } from "./client.js";

/** The choices of the form, by their value in a request. The empty one is the default. */
export const ENCODINGS = new Map([
  ["", "UTF-8"],
  ["cp1252", "Western European (Windows-1252)"],
  ["cp1250", "Central European (Windows-1250)"],
  ["cp1251", "Cyrillic (Windows-1251)"],
  ["utf-16", "UTF-16"],
]);
export const DECIMAL_MARKS = new Map([
  ["", "As the file shows"],
  [".", "Point: 1,250.5"],
  [",", "Comma: 1.250,5"],
]);

/** The service advises those who write requests. Here is the same advice for this form. */
const REWORDINGS = [
  [/^The table is not \S+ text\..*/, 'The file has another encoding. Choose it under "Encoding".'],
  [/give the decimal mark: .*/g, 'choose one under "Decimal mark".'],
  [/^The body is one line.*/, "The file is one line, so it has no rows."],
  [/^The body is compressed.*/, "The file is a workbook, Parquet or compressed. Save it as CSV."],
  [/^A request may hold (\S+) rows.*/, "A file may hold $1 rows here. Use: loanmark evaluate"],
  [/^A body .* (\S+) bytes.*/, "A file may have $1 bytes here. Use: loanmark evaluate"],
];

const fileContents = new WeakMap();

/** The file's `name`, and `post`, which sends the file to a route and gives the reply. */
export async function openUpload({ file, version, encoding, decimal }) {
  const body = await contentsOf(file);
  const contentType = `text/csv; charset=${encoding || "utf-8"}`;

  async function post(route, query = {}) {
    const path = withQuery(route, { version, decimal, ...query });
    try {
      return await fetchJson(path, { body, contentType, timeoutSeconds: LONG_TIMEOUT_SECONDS });
    } catch (error) {
      for (const [advice, inFormWords] of REWORDINGS) {
        error.message = error.message.replace(advice, inFormWords);
      }
      throw error;
    }
  }

  return { name: file.name, post };
}

/** A copy of the file as it was when chosen. A browser will not read one that has changed since. */
async function contentsOf(file) {
  if (!fileContents.has(file)) {
    try {
      fileContents.set(file, new Blob([await file.arrayBuffer()]));
    } catch {
      throw new RequestError("The file cannot be read. Choose it again.", { status: 422 });
    }
  }
  return fileContents.get(file);
}
