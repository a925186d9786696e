/** The API reference: Swagger UI, showing /openapi.json. */
import { signIn, storedKey } from "./api-key.js";
import { download, fetchJson } from "./client.js";
import { button, loadInto } from "./components.js";

const { el } = Draw;

/** The name of the bearer scheme in the OpenAPI document of a service that has a key. */
const SECURITY_SCHEME = "key";
/** What Swagger UI holds in place of the key, since it prints that in its curl commands. */
const KEY_PLACEHOLDER = "YOUR_API_KEY";

/**
 * A Swagger UI plugin that shows descriptions as plain text.
 *
 * They can quote users' column names, which Markdown would turn into links and images.
 */
function plainTextPlugin({ React }) {
  function PlainText({ source }) {
    return React.createElement("p", { className: "plain-text" }, source);
  }
  return { wrapComponents: { Markdown: () => PlainText } };
}

function withStoredKey(request) {
  if (request.headers.Authorization === `Bearer ${KEY_PLACEHOLDER}`) {
    request.headers = { ...request.headers, Authorization: `Bearer ${storedKey()}` };
  }
  return request;
}

function swaggerUi(openapi) {
  const container = el("div", { class: "api-reference" });
  // "Try it out" calls the address that this page came from, with any path prefix.
  const servers = [{ url: new URL(".", location).href }];
  const ui = SwaggerUIBundle({
    domNode: container,
    spec: { ...openapi, servers },
    plugins: [plainTextPlugin],
    requestInterceptor: withStoredKey,
    showMutatedRequest: false,
    validatorUrl: null, // the default sends the document's address to swagger.io
  });
  if (storedKey()) {
    ui.preauthorizeApiKey(SECURITY_SCHEME, KEY_PLACEHOLDER);
  }
  return container;
}

async function referencePage() {
  await signIn();
  // The document needs the key, so the console's client fetches it and Swagger UI does not.
  const openapi = await fetchJson("openapi.json");
  const downloadButton = button("Download openapi.json", () =>
    download("openapi.json", "openapi.json"),
  );
  const heading = el("div", { class: "heading" }, el("h1", {}, "API reference"), downloadButton);
  return [heading, swaggerUi(openapi)];
}

loadInto(document.querySelector("main"), referencePage);
