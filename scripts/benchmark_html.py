#!/usr/bin/env python3
"""Time a page from `launchlint --format html` in headless Chromium, from each action to the frame that shows it.

Each round opens the page anew, so no search finds its index ready. The page should hold launches and findings.
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page

from browser import chromium

PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"

# What a reader does in turn, each as a statement for the page. `set` takes a value or the position of an option.
ACTIONS = {
    "a device, on the overview": "set('#device', 1)",
    "all devices again": "set('#device', 0)",
    "the first letter of a search": "set('#q', 'k')",
    "no search again": "set('#q', '')",
    "the list of findings": "one('#tab-findings').click()",
    "a rule": "set('#rule', 1)",
    "opening a finding": "one('summary').click()",
    "the list of files": "one('#tab-files').click()",
    "the list of launches": "one('#tab-launches').click()",
    "sorting by kernel": "set('#sort', 'kernel')",
    "the end of the list": "scrollTo(0, document.body.scrollHeight)",
    "a search for a line": "set('#q', 'main.cu:100')",
    "all launches again": "set('#q', '')",
    "a state": "set('#state', 1)",
    "a folder": "set('#path', one('.where').textContent.replace(/[/]?[^/]*$/, ''))",
    "Back": "await new Promise((done) => { addEventListener('popstate', done); history.back(); })",
}

HELPERS = """
const one = (selector) => document.querySelector(selector);
const set = (selector, value) => {
  const field = one(selector);
  field[typeof value === "number" ? "selectedIndex" : "value"] = value;
  field.dispatchEvent(new Event(field.matches("select") ? "change" : "input"));
};"""


def one_round(page: Page, path: Path) -> Iterator[tuple[str, float, float]]:
    """Each action with the milliseconds that passed, and those of CPU on the page's thread."""
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(1000 * float(metric["value"]) for metric in metrics if metric["name"] == "ThreadTime")

    page.goto(path.resolve().as_uri())
    yield "opening the page", page.evaluate(f"async () => {{ {PAINTED}; return performance.now(); }}"), cpu()
    for name, action in ACTIONS.items():
        timed = f"const start = performance.now(); {action}; {PAINTED}; return performance.now() - start;"
        before = cpu()
        yield name, page.evaluate(f"async () => {{ {HELPERS} {timed} }}"), cpu() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    times = defaultdict(list)
    with chromium() as browser:
        for _ in range(options.rounds):
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            for name, *milliseconds in one_round(page, options.page):
                times[name].append(milliseconds)
            page.close()
    print(f"{options.page.stat().st_size / 1e6:.1f} MB; medians of {options.rounds} rounds, in ms\n  wall    CPU")
    for name, all_rounds in times.items():
        wall, cpu = map(statistics.median, zip(*all_rounds, strict=True))
        print(f"{wall:6.0f} {cpu:6.0f}  {name}")


if __name__ == "__main__":
    main()
