/**
 * The console's addresses, such as #models?version=v3, which survive a reload.
 *
 * They are in the hash, so the server never sees them, and they work behind a path prefix.
 */

/** The `page` that the address names, and its `parameters` as a plain object. */
export function currentAddress() {
  const [page, query] = location.hash.slice(1).split("?");
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** A path with a query. Parameters that are null, undefined or empty are left out. */
export function withQuery(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The address of a page, for a link. */
export function addressOf(page, parameters) {
  return withQuery(`#${page}`, parameters);
}

/** Shows a page afresh, even if it is the current one. */
export function goTo(page, parameters) {
  history.pushState(null, "", addressOf(page, parameters));
  dispatchEvent(new Event("hashchange"));
}

/** Changes the current page's parameters in the address, and leaves the page as it is. */
export function rememberParameters(parameters) {
  history.replaceState(null, "", addressOf(currentAddress().page, parameters));
}
