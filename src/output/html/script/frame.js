// What stays around every view: the heading, the tabs and the shared filters.

/** @import {Address} from "./address.js" */
/** @import {Selected} from "./filters.js" */
import { go, hrefTo } from "./address.js";
import { report } from "./data.js";
import { counted, element, figure, link, one, spaced, withAttributes } from "./dom.js";
import { tidyPath } from "./filters.js";
import { devicePosition, pairState } from "./states.js";
import { folderOf } from "./tree.js";

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (one(`#${id}`));

function knownFolders() {
  /** @type {Set<string>} */
  const folders = new Set();
  for (const { path } of [...report.launches, ...report.findings]) {
    for (let folder = folderOf(path); folder && !folders.has(folder); folder = folderOf(folder)) folders.add(folder);
  }
  return folders;
}

/** A word that is typed makes one step in the history, and not one for each letter. */
function listenToSearch() {
  let lastTyped = "";
  field("q").addEventListener("input", () => {
    go({ q: field("q").value }, { replace: lastTyped === location.hash && lastTyped !== "" });
    lastTyped = field("q").value ? location.hash : "";
  });
  field("q").addEventListener("change", () => (lastTyped = ""));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || document.activeElement?.matches("input, select")) return;
    event.preventDefault();
    field("q").focus();
    field("q").select();
  });
}

/** Half a folder's name means no folder, so it waits for Enter or for a name that it knows. */
function listenToFolder() {
  const folders = knownFolders();
  const apply = () => go({ path: tidyPath(field("path").value) });
  const offer = () => [...folders].toSorted().forEach((folder) => one("#folders").append(new Option(folder)));
  field("path").addEventListener("focus", offer, { once: true });
  field("path").addEventListener("change", apply);
  field("path").addEventListener("input", () => {
    if (!field("path").value || folders.has(tidyPath(field("path").value))) apply();
  });
}

export function setUpFrame() {
  one("h1").textContent = report.project;
  one("#command").textContent = report.command;
  one("#coverage").append(
    ...spaced(
      [
        `${counted(report.files, "file")} checked by launchlint ${report.version}`,
        report.skipped.length ? link("#remarks", `${figure(report.skipped.length)} skipped`) : "",
        report.known ? `the baseline holds back ${counted(report.known, "finding")}` : "",
      ],
      " · ",
    ),
  );
  field("device").append(...report.devices.map(({ name }) => new Option(name)));
  field("device").addEventListener("change", () => go({ device: field("device").value }));
  one("form").addEventListener("submit", (event) => event.preventDefault());
  listenToSearch();
  listenToFolder();
}

/**
 * @param {Address} address
 * @param {Selected} selected
 */
function showTabs(address, { findings, launches, pairs }) {
  const remarks = report.remarks.length + report.skipped.length;
  const files = new Set([...launches, ...findings].map(({ path }) => path)).size;
  const alone = pairs.filter((pair) => pairState(pair) === "unpaired").length;
  const pairsCount = figure(pairs.length - alone) + (alone ? ` + ${figure(alone)}` : "");
  const tabs = [
    { title: "Overview" },
    ...(report.pairs ? [{ title: "Pairs", count: pairsCount }] : []),
    { title: "Findings", count: figure(findings.length) },
    { title: "Launches", count: figure(launches.length) },
    { title: "Files", count: figure(files) },
    ...(remarks ? [{ title: "Remarks", count: figure(remarks) }] : []),
  ];
  const links = tabs.map(({ title, count }) => {
    const view = title.toLowerCase();
    const tab = link(hrefTo(address, view), ...spaced([title, count ? element("span", count) : ""]));
    return withAttributes(tab, { id: `tab-${view}`, "aria-current": view === address.view ? "page" : "false" });
  });
  one("nav").replaceChildren(...spaced(links));
}

/**
 * @param {Address} address
 * @param {Selected} selected
 */
export function showFrame(address, selected) {
  const { q = "", path = "", device = "", view } = address;
  document.title = [report.project, path, view, "launchlint"].filter(Boolean).join(" · ");
  showTabs(address, selected);
  // Writing what a field already means would move its caret, or drop the slash that was just typed.
  if (field("q").value !== q) field("q").value = q;
  if (tidyPath(field("path").value) !== tidyPath(path)) field("path").value = path;
  field("device").value = devicePosition(device) < 0 ? "" : device;
  for (const id of ["q", "path", "device"]) field(id).classList.toggle("is-set", field(id).value !== "");
}
