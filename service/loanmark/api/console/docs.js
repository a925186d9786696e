/* The API reference, from /openapi.json. */
import { call, curl, download, send, signIn } from "./client.js";
import { field, load } from "./parts.js";

const { el, table } = Draw;
let schemas;

const nameOf = (schema) => schema.$ref?.split("/").at(-1);
const resolve = (schema) => (schema.$ref ? schemas[nameOf(schema)] : schema);

function typeOf(schema) {
  if (schema.$ref) return nameOf(schema);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.slice(0, 30).map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") return `list of ${typeOf(schema.items ?? {})}`;
  return [schema.type ?? "anything"].flat().join(" | ");
}

/* A schema's fields, and then those of every schema that it refers to. */
function fields(schema, seen = new Set()) {
  const name = nameOf(schema), own = resolve(schema);
  if (seen.has(name)) return null;
  if (!own.properties) return [own.items, ...(own.anyOf ?? [])].filter(Boolean).map((inner) => fields(inner, seen));
  seen.add(name);
  const entries = Object.entries(own.properties);
  return [
    el("h3", {}, name), own.description && el("p", { class: "muted" }, own.description),
    table(["Field", "Type"], entries.map(([key, inner]) =>
      [el("code", {}, key), `${typeOf(inner)}${own.required?.includes(key) ? "" : " (optional)"} ${inner.description ?? ""}`]), "words"),
    entries.map(([, inner]) => fields(inner, seen)),
  ];
}

function trial(method, path, { parameters = [] }, schema) {
  const inputs = parameters.map((own) => el("input", { required: own.required, placeholder: typeOf(own.schema), title: own.description }));
  const body = schema && el("textarea", { rows: 10, spellcheck: "false" }, JSON.stringify(resolve(schema).examples[0], null, 2));
  const output = el("div");
  const run = async () => {
    let address = path.slice(1);
    const query = new URLSearchParams();
    parameters.forEach(({ name, in: place }, at) => {
      if (place === "path") address = address.replace(`{${name}}`, encodeURIComponent(inputs[at].value));
      else if (inputs[at].value) query.set(name, inputs[at].value);
    });
    address += query.size ? `?${query}` : "";
    const response = await send(address, { method, body: body?.value }), text = await response.text();
    const shown = response.headers.get("Content-Type")?.includes("json") ? JSON.stringify(JSON.parse(text), null, 2) : text;
    return [
      el("pre", { tabindex: 0 }, curl(address, body?.value.replace(/\n */g, ""), method)),
      el("p", { role: "status" }, el("b", {}, `${response.status} ${response.statusText}`)),
      el("pre", { tabindex: 0 }, shown.slice(0, 20_000)),
    ];
  };
  return el("form", { onsubmit: (event) => (event.preventDefault(), load(output, run)) },
    el("div", { class: "fields" }, parameters.map((own, at) => field(own.name, inputs[at]))),
    body && field("Body", body), el("p", {}, el("button", { class: "primary" }, "Send")), output);
}

function route(method, path, operation) {
  const request = operation.requestBody?.content["application/json"].schema;
  const reply = (operation.responses[200] ?? {}).content?.["application/json"]?.schema;
  const section = (title, content) => el("details", {}, el("summary", {}, title), content);
  return el("details", { class: "card" },
    el("summary", {}, el("code", {}, `${method} ${path}`), el("span", { class: "muted" }, operation.description)),
    operation.requestBody?.content["text/csv"] && el("p", { class: "muted" }, "The body may also be a text/csv table."),
    request && section("Request fields", fields(request)), reply && section("Reply fields", fields(reply)),
    trial(method, path, operation, request));
}

load(document.querySelector("main"), async () => {
  await signIn();
  const api = await call("openapi.json"), groups = new Map();
  schemas = api.components.schemas;
  for (const [path, methods] of Object.entries(api.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      groups.set(operation.tags[0], [groups.get(operation.tags[0]), route(method.toUpperCase(), path, operation)]);
    }
  }
  return [
    el("div", { class: "heading" }, el("h1", {}, "API reference"),
      el("button", { onclick: () => download("openapi.json", "openapi.json") }, "Download openapi.json")),
    el("p", { class: "muted" }, api.info.description),
    [...groups].map(([title, routes]) => [el("h2", {}, title), routes]),
    el("h2", {}, "Errors"), el("section", { class: "card" }, fields({ $ref: "Problem" })),
  ];
});
