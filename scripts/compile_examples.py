#!/usr/bin/env python3
"""Compile the rule pages' examples, or the given files, with the real nvcc and DPC++.

With no files it takes every page in rules/, the forms that help texts advise, in fixtures/advice/,
and what --fix writes, in fixtures/fixes/.
HIP goes to hipcc and OpenMP to cc.
"""

import argparse
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = re.compile(r"^## (\w+)\n\n```(cuda|cpp|c)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SUFFIXES = {"cuda": ".cu", "cpp": ".cpp", "c": ".c"}


@dataclass(frozen=True)
class Example:
    name: str
    path: Path


def examples_of(path: Path, scratch: Path) -> Iterator[Example]:
    if path.suffix != ".md":
        yield Example(str(path), path)
        return
    for heading, language, code in EXAMPLE.findall(path.read_text(encoding="utf-8")):
        source = scratch / f"{path.stem}-{heading}{SUFFIXES[language]}"
        source.write_text(code, encoding="utf-8")
        yield Example(f"{path} ({heading})", source)


def compiler_for(source: Path, options: argparse.Namespace) -> list[str]:
    """The content decides, since HIP lives in .cu files and CUDA's driver API in .cpp files."""
    text = source.read_text(encoding="utf-8", errors="replace")
    if "<hip/" in text:
        return [*options.hipcc, "-x", "hip", "-fsyntax-only"]
    if source.suffix == ".cu" or "<cuda" in text:
        return [*options.nvcc, "-x", "cu", "-std=c++17", "-c", "-o", str(Path(options.scratch, f"{hash(source)}.o"))]
    if "sycl" in text:
        return [*options.icpx, "-fsycl", "-fsyntax-only"]
    return [*options.cc, "-fopenmp", "-fsyntax-only"]


def compile_example(example: Example, options: argparse.Namespace) -> bool:
    compiler = compiler_for(example.path, options)
    if shutil.which(compiler[0]) is None:
        print(f"NO COMPILER {example.name}: {compiler[0]} was not found", flush=True)
        return False
    includes = [f"-I{folder}" for folder in options.include]
    done = subprocess.run([*compiler, *includes, str(example.path)], capture_output=True, text=True, check=False)
    print(f"FAILED {example.name}\n{done.stderr}" if done.returncode else f"ok {example.name}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="sources, or Markdown pages")
    for compiler in ("icpx", "nvcc", "hipcc", "cc"):
        parser.add_argument(f"--{compiler}", type=shlex.split, default=compiler, metavar="COMMAND")
    parser.add_argument("-I", dest="include", action="append", default=[], help="a folder of headers, such as dpct's")
    parser.add_argument("-j", dest="jobs", type=int, default=1, help="compilers to run at once")
    options = parser.parse_args()

    patterns = ("rules/*.md", "fixtures/advice/*", "fixtures/fixes/*.fixed.*")
    files = options.files or sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    with tempfile.TemporaryDirectory() as options.scratch, ThreadPoolExecutor(options.jobs) as pool:
        examples = [example for path in files for example in examples_of(path, Path(options.scratch))]
        compiled = sum(pool.map(lambda example: compile_example(example, options), examples))
    print(f"{compiled} of {len(examples)} compiled")
    return 0 if examples and compiled == len(examples) else 1


if __name__ == "__main__":
    sys.exit(main())
