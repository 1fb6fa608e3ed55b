// Shows what the address names, whenever it changes.

/** @import {Address} from "./address.js" */
/** @import {Selected} from "./filters.js" */
/** @import {View} from "./list.js" */
import { currentAddress, hrefOf } from "./address.js";
import { report } from "./data.js";
import { element, one } from "./dom.js";
import { select } from "./filters.js";
import { findingsView } from "./findings.js";
import { setUpFrame, showFrame } from "./frame.js";
import { launchesView } from "./launches.js";
import { forgetLists, jumpOnEndKey } from "./list.js";
import { overviewView } from "./overview.js";
import { pairsView } from "./pairs.js";
import { rankingView } from "./ranking.js";
import { remarksView } from "./remarks.js";
import { devicePosition } from "./states.js";

/** @typedef {{position?: number, top: number}} Scroll A row and its top on the screen, or else the page's top. */

/** Browsers limit how often the history may be written. */
const SCROLL_REST_MILLISECONDS = 120;

/** @type {Record<string, (address: Address, selected: Selected) => View>} */
const VIEWS = {
  overview: overviewView,
  findings: findingsView,
  launches: launchesView,
  files: rankingView,
  folders: rankingView,
  remarks: remarksView,
  ...(report.pairs && { pairs: pairsView }),
};

/** @type {{href: string, view: View}} Its `href` leaves out the open row, which needs no new list. */
let shown = { href: "", view: { content: [] } };

/** @param {Address} address */
function build(address) {
  const focused = document.activeElement;
  const selected = select(address);
  forgetLists();
  const view = VIEWS[address.view](address, selected);
  const isUnknown = address.device && devicePosition(address.device) < 0;
  const notice = isUnknown
    ? element("p.notice", `${address.device} was not checked in this run. All devices are shown.`)
    : "";
  showFrame(address, selected);
  one("main").dataset.view = address.view;
  one("main").replaceChildren(notice, ...view.content);
  one("#announcement").textContent = view.summary ?? "";
  view.layOut?.();
  if (focused && !focused.isConnected)
    (document.getElementById(focused.id) ?? one("main")).focus({ preventScroll: true });
  return view;
}

/** Rows that are not built yet have a guessed height, so a place in a list is kept as a row and not in pixels. */
function rememberScroll() {
  const row = [...document.querySelectorAll("[data-position]")].find((it) => it.getBoundingClientRect().bottom > 0);
  const position = row && scrollY > 0 ? Number(row.getAttribute("data-position")) : undefined;
  history.replaceState({ position, top: position === undefined ? -scrollY : row?.getBoundingClientRect().top }, "");
}

/** @param {Scroll} scroll */
function restoreScroll({ position, top }) {
  const anchor = position === undefined ? document.documentElement : shown.view.rowAt?.(position);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function show() {
  const address = currentAddress();
  if (!Object.hasOwn(VIEWS, address.view)) address.view = "overview";
  const href = hrefOf({ ...address, open: "" });
  const isNew = href !== shown.href;
  if (isNew) shown = { href, view: build(address) };
  const row = shown.view.openRow?.(address.open ?? "");

  if (history.state) {
    restoreScroll(history.state);
  } else if (row) {
    const summary = row.querySelector("summary");
    if (summary !== document.activeElement) row.scrollIntoView();
    summary?.focus({ preventScroll: true });
  } else if (isNew || address.open) {
    scrollTo(0, 0);
  }
}

history.scrollRestoration = "manual";
setUpFrame();
show();
addEventListener("popstate", show);
addEventListener("keydown", jumpOnEndKey);
addEventListener("resize", () => shown.view.layOut?.());
addEventListener("click", rememberScroll, { capture: true });
let scrollTimer = 0;
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(rememberScroll, SCROLL_REST_MILLISECONDS);
});
