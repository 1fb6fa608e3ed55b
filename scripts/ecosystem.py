#!/usr/bin/env python3
"""Run two launchlint binaries over some trees, and print the findings, fixes, sizes and unread kernels that differ.

`-` is the first binary's line and `+` the second's. The exit status is 1 when there is any difference.
"""

import argparse
import json
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Row = tuple[str, int, str]


def answer(binary: Path, tree: Path, *arguments: str) -> Json:
    command = [str(binary.resolve()), *arguments, "--format", "json"]
    done = subprocess.run(command, cwd=tree, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(f"{binary} failed in {tree}: {done.stderr.strip()}")
    document: Json = json.loads(done.stdout)
    return document


def size(group: Json) -> str:
    if group["max"] is None:
        return "unknown"
    bounds = str(group["max"]) if group["min"] == group["max"] else f"{group['min']} to {group['max']}"
    return bounds + "".join(f" [{x},{y},{z}]" for x, y, z in group["shapes"] or [])


def results(binary: Path, tree: Path, flags: list[str]) -> dict[str, Counter[Row]]:
    checked, listed = answer(binary, tree, "check", *flags), answer(binary, tree, "launches", *flags)
    findings = ((f["path"], f["line"], f"{f['severity']}[{f['rule']}] {f['message']}") for f in checked["findings"])
    fixes = ((f["path"], f["line"], f["help"]) for f in checked["findings"] if f.get("fix"))
    sizes = ((it["path"], it["line"], f"{it['api']} {size(it['work_group'])}") for it in listed["launches"])
    unread = ((it["path"], it["line"], it["kernel_unread"]) for it in listed["launches"] if it.get("kernel_unread"))
    skipped = ((file["path"], 0, file["reason"]) for file in checked["skipped"])
    kinds = {"findings": findings, "fixes": fixes, "sizes": sizes, "unread kernels": unread, "skipped": skipped}
    return {kind: Counter(rows) for kind, rows in kinds.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("trees", type=Path, nargs="+")
    parser.add_argument("--flags", type=shlex.split, default=[], help="for both, such as --flags='--device intel-max'")
    options = parser.parse_args()

    differences = 0
    for tree in options.trees:
        before, after = (results(binary, tree, options.flags) for binary in (options.before, options.after))
        for kind in before:
            gone, added = before[kind] - after[kind], after[kind] - before[kind]
            differences += gone.total() + added.total()
            if gone or added or before[kind]:
                print(f"## {tree.name}: {kind} {before[kind].total()} -{gone.total()} +{added.total()}", flush=True)
            rows = [(*row, "-") for row in gone.elements()] + [(*row, "+") for row in added.elements()]
            for path, line, text, sign in sorted(rows, key=lambda row: (row[0], row[1], row[3] == "+", row[2])):
                print(f"{sign} {path}:{line}: {text}")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
