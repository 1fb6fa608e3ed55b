#!/usr/bin/env python3
"""Time launchlint beside its peers on folders that you supply, and print the ratios with their goals.

The two sides of a ratio run in turn, and each side's best round counts. Each option adds its rows. Linux only.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

ND_RANGE_PATTERN = "sycl::nd_range<$N>($G, $L)"
SOURCE_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".cu", ".hip"}
KEYSTROKE_PLACES = 15
GROWTH = 10
MOST_MEBIBYTES = 400


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s CPU, {self.mebibytes:.0f} MiB"


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    threads: int | None = None
    statuses: Sequence[int] = (0,)

    def run(self) -> Cost:
        environment = os.environ | ({"RAYON_NUM_THREADS": str(self.threads)} if self.threads else {})
        started = time.perf_counter()
        child = subprocess.Popen(self.arguments, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in self.statuses:
            sys.exit(f"exit {child.returncode} from: {' '.join(map(str, self.arguments[:8]))}")
        return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@dataclass(frozen=True)
class Keystroke:
    """One edit in a file that a language server has checked already, up to the diagnostics."""

    launchlint: str
    file: Path
    # How far into the file the edited line lies.
    share: float = 0.5

    def run(self) -> Cost:
        document = {"uri": self.file.resolve().as_uri()}
        text = self.file.read_text(errors="replace")
        line = text.rfind("\n", 0, int(len(text) * self.share)) + 1
        # The server checks before it answers a request, without waiting for a pause in the typing.
        hover = {"textDocument": document, "position": {"line": 0, "character": 0}}
        with subprocess.Popen([self.launchlint, "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdin and child.stdout
            server = Server(child.pid, child.stdin, child.stdout)
            server.request("initialize", {"capabilities": {}})
            server.notify("initialized", {})
            server.notify("textDocument/didOpen", {"textDocument": document | {"text": text}})
            server.request("textDocument/hover", hover)
            started, cpu = time.perf_counter(), server.cpu()
            edit = {"text": f"{text[:line]} {text[line:]}"}
            server.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [edit]})
            server.request("textDocument/hover", hover)
            cost = Cost(time.perf_counter() - started, server.cpu() - cpu, server.peak_mebibytes())
            server.request("shutdown", None)
            server.notify("exit", None)
        return cost


@dataclass(frozen=True)
class Server:
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]

    def notify(self, method: str, params: object, **rest: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **rest}).encode()
        self.requests.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.requests.flush()

    def request(self, method: str, params: object) -> None:
        self.notify(method, params, id=1)
        while header := self.replies.readline():
            self.replies.readline()
            message = json.loads(self.replies.read(int(header.removeprefix(b"Content-Length:"))))
            if "error" in message:
                sys.exit(f"{method} failed: {message['error']}")
            if "id" in message:
                return
        sys.exit(f"the server ended during {method}")

    def cpu(self) -> float:
        user, system = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_mebibytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


@dataclass(frozen=True)
class Row:
    measure: str
    value: float
    goal: float
    is_ceiling: bool
    detail: str

    @property
    def is_met(self) -> bool:
        return self.value <= self.goal if self.is_ceiling else self.value >= self.goal

    def __str__(self) -> str:
        goal = f"{'at most' if self.is_ceiling else 'at least'} {self.goal:g}"
        return f"| {self.measure} | {self.value:.2f} | {goal} | {'met' if self.is_met else 'MISSED'} | {self.detail} |"


@dataclass(frozen=True)
class Bench:
    launchlint: str
    rounds: int

    def lint(self, *paths: Path, threads: int | None = None) -> Command:
        return Command([self.launchlint, "--fail-on", "never", "--format", "json", *paths], threads)

    def race(self, *commands: Command | Keystroke) -> list[Cost]:
        rounds = [[command.run() for command in commands] for _ in range(self.rounds)]
        return [
            Cost(min(c.wall for c in costs), min(c.cpu for c in costs), max(c.mebibytes for c in costs))
            for costs in zip(*rounds, strict=True)
        ]

    def whole_tree(self, tree: Path, ast_grep: str) -> Iterator[Row]:
        two, one, peer = self.race(self.lint(tree, threads=2), self.lint(tree, threads=1), search(ast_grep, tree))
        yield Row("CPU time over ast-grep's", two.cpu / peer.cpu, 1, is_ceiling=True, detail=f"{two}; {peer}")
        yield Row("Speed-up on two cores", one.wall / two.wall, 1.7, is_ceiling=False, detail=f"{two}; {one}")
        yield Row("Peak memory in MiB", two.mebibytes, MOST_MEBIBYTES, is_ceiling=True, detail=str(two))

    def libraries(self, trees: list[Path], ast_grep: str) -> Iterator[Row]:
        our_cpu = peer_cpu = 0.0
        for tree in trees:
            ours, peer = self.race(self.lint(tree, threads=2), search(ast_grep, tree))
            our_cpu, peer_cpu = our_cpu + ours.cpu, peer_cpu + peer.cpu
            measure = f"Peak memory in MiB on {tree.resolve().name}"
            yield Row(measure, ours.mebibytes, MOST_MEBIBYTES, is_ceiling=True, detail=f"{ours}; {peer}")
        measure, detail = f"CPU time over ast-grep's on {len(trees)} libraries", f"{our_cpu:.1f} s; {peer_cpu:.1f} s"
        yield Row(measure, our_cpu / peer_cpu, 2, is_ceiling=True, detail=detail)

    def beside_cppcheck(self, programs: list[Path], cppcheck: str) -> Iterator[Row]:
        files = sorted(path for folder in programs for path in folder.rglob("*") if path.suffix in SOURCE_SUFFIXES)
        ours, peer = self.race(self.lint(*programs, threads=1), Command([cppcheck, "--language=c++", "-q", *files]))
        yield Row("Speed-up over cppcheck", peer.wall / ours.wall, 15, is_ceiling=False, detail=f"{ours}; {peer}")

    def hooks(self, project: Path, files: list[Path]) -> Iterator[Row]:
        whole, *each = self.race(self.lint(project), *map(self.lint, files))
        for file, one in zip(files, each, strict=True):
            # Every unit may read a header.
            goal = 0.2 if file.suffix in SOURCE_SUFFIXES else 1
            measure = f"A hook on {file.name} over all of {project.resolve().name}"
            yield Row(measure, one.wall / whole.wall, goal, is_ceiling=True, detail=f"{one}; {whole}")

    def keystroke(self, file: Path, other: str) -> Iterator[Row]:
        ours, theirs = self.race(Keystroke(self.launchlint, file), Keystroke(other, file))
        measure = f"A keystroke in {file.name} over the other binary's"
        yield Row(measure, ours.wall / theirs.wall, 0.2, is_ceiling=True, detail=f"{ours}; {theirs}")
        # What is done again depends on the line.
        shares = [(place + 0.5) / KEYSTROKE_PLACES for place in range(KEYSTROKE_PLACES)]
        ratios = sorted(Keystroke(self.launchlint, file, share).run().wall / theirs.wall for share in shares)
        measure, detail = f"The median of {len(ratios)} lines of {file.name}", f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        yield Row(measure, ratios[len(ratios) // 2], 0.2, is_ceiling=True, detail=detail)

    def growth(self, original: Path) -> Iterator[Row]:
        with tempfile.TemporaryDirectory() as scratch:
            usual, grown = (replicate(original, Path(scratch, str(copies)), copies) for copies in (1, GROWTH))
            small, large = self.race(self.lint(usual), self.lint(grown))
        what, detail = "the files" if original.is_dir() else "the length", f"{large}; {small}"
        yield Row(f"Time at {GROWTH} times {what}", large.wall / small.wall, 12, is_ceiling=True, detail=detail)
        memory = large.mebibytes / small.mebibytes
        yield Row(f"Memory at {GROWTH} times {what}", memory, 12, is_ceiling=True, detail=detail)


def search(ast_grep: str, tree: Path) -> Command:
    # ast-grep exits with 1 when nothing matches.
    return Command([ast_grep, "run", "-j", "2", "-l", "cpp", "-p", ND_RANGE_PATTERN, tree], statuses=(0, 1))


def replicate(original: Path, folder: Path, copies: int) -> Path:
    """A folder's copies stand side by side; a file's follow each other, each in its own namespace."""
    folder.mkdir()
    if original.is_dir():
        for copy in range(copies):
            shutil.copytree(original, folder / f"copy{copy}", symlinks=True)
    else:
        text = original.read_bytes()
        (folder / original.name).write_bytes(b"".join(b"namespace c%d {\n%b\n}\n" % (n, text) for n in range(copies)))
    return folder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tree", type=Path, help="a large tree: beside ast-grep, on one and two cores, and memory")
    parser.add_argument("--libraries", type=Path, nargs="+", help="trees: all beside ast-grep, and the memory of each")
    parser.add_argument("--programs", type=Path, nargs="+", help="folders to check beside cppcheck")
    parser.add_argument(
        "--hook",
        type=Path,
        nargs="+",
        action="append",
        default=[],
        metavar=("PROJECT", "FILE"),
        help="a checkout, and sources or headers in it; may be repeated",
    )
    parser.add_argument("--keystroke", type=Path, nargs="+", default=[], help="files to edit in the language server")
    parser.add_argument("--other", metavar="PROGRAM", help="the launchlint that --keystroke is measured beside")
    parser.add_argument("--grow", type=Path, nargs="+", default=[], help="folders or files to check at ten times size")
    parser.add_argument("--rounds", type=int, default=3)
    for program in ("launchlint", "ast-grep", "cppcheck"):
        parser.add_argument(f"--{program}", default=program, metavar="PROGRAM")
    options = parser.parse_args()
    if any(len(paths) < 2 for paths in options.hook):
        parser.error("--hook takes a checkout and at least one file")
    if options.keystroke and not options.other:
        parser.error("--keystroke needs --other")

    bench = Bench(options.launchlint, options.rounds)
    parts = [bench.whole_tree(options.tree, options.ast_grep)] if options.tree else []
    parts += [bench.libraries(options.libraries, options.ast_grep)] if options.libraries else []
    parts += [bench.beside_cppcheck(options.programs, options.cppcheck)] if options.programs else []
    parts += [bench.hooks(project, files) for project, *files in options.hook]
    parts += [bench.keystroke(file, options.other) for file in options.keystroke]
    parts += [bench.growth(path) for path in options.grow]
    if not parts:
        parser.error("give at least one of --tree, --libraries, --programs, --hook, --keystroke and --grow")

    print("| Measure | Value | Goal | Result | Costs |\n|---|---|---|---|---|")
    missed = 0
    for row in (row for part in parts for row in part):
        print(row, flush=True)
        missed += not row.is_met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
