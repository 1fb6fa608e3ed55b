// All that the page shows follows from its address, such as `#findings?path=src&level=error&open=1f3a`.

/** @typedef {Record<string, string>} Address A `view` and its filters. One that is not set is absent or empty. */

/** These hold in every view, and stay on the way from one to another. */
const SHARED_FILTERS = ["q", "path", "device"];

/** @returns {Address} */
export function currentAddress() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query.join("?"))), view: view || "overview" };
}

/** @param {Address} address */
export function hrefOf({ view, ...filters }) {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  return `#${view}${query && "?"}${query.replaceAll("%2F", "/").replaceAll("%3A", ":")}`;
}

/**
 * A link to a view, under the shared filters of `from`.
 * @param {Address} from
 * @param {string} view
 * @param {Address} [filters]
 */
export function hrefTo(from, view, filters = {}) {
  const shared = Object.fromEntries(SHARED_FILTERS.map((name) => [name, from[name]]));
  return hrefOf({ ...shared, ...filters, view });
}

/**
 * Changes the address, and tells the page as Back would. Any open row closes, unless the changes name one.
 * @param {Address} changes
 */
export function go(changes, { replace = false } = {}) {
  const href = hrefOf({ ...currentAddress(), open: "", ...changes });
  if (href === hrefOf(currentAddress())) return;
  history[replace ? "replaceState" : "pushState"](null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
}
