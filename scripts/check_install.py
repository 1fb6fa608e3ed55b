#!/usr/bin/env python3
"""Run the manual's commands that build or install launchlint, as they are written, and try each binary.

A scratch repository with the working tree's files stands in for the published one. The builds are not optimised.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = "fixtures/example"
QUICK_BUILDS = {
    "CARGO_TARGET_DIR": str(ROOT / "target/install-check"),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "CARGO_PROFILE_DIST_OPT_LEVEL": "0",
    "CARGO_PROFILE_DIST_LTO": "false",
    "CARGO_PROFILE_DIST_CODEGEN_UNITS": "16",
}


def documented(page: str, start: str) -> str:
    """The command that starts so, without its comment."""
    found = re.search(rf"^[ -]*({re.escape(start)}[^#\n]*)", (ROOT / page).read_text(), re.M)
    if not found:
        sys.exit(f"{page} has no command that starts with `{start}`")
    return found[1].strip()


def publish(repository: Path) -> str:
    """Commits the working tree's files to a new repository, and returns the commit."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, repository / name)
    git = ["git", "-C", str(repository), "-c", "user.name=launchlint", "-c", "user.email="]
    for step in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--no-verify", "--message", "Snapshot"]):
        subprocess.run([*git, *step], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def run(command: str, folder: Path, prefix: Path, status: int = 0) -> str:
    """Runs a shell command that installs under `prefix`, and finds programs there first."""
    print(f"$ {command}", flush=True)
    path = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | QUICK_BUILDS | {"CARGO_INSTALL_ROOT": str(prefix), "PATH": path}
    done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"exit {done.returncode}, not {status}:\n{done.stdout}{done.stderr}")
    return done.stdout


def lints_example(command: str, folder: Path, prefix: Path) -> None:
    if "DPCT1049" not in run(command, folder, prefix, status=1):
        sys.exit("it missed the example's fault")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        repository, from_path, from_git, venv = (Path(scratch, name) for name in ("repository", "path", "git", "venv"))
        commit = publish(repository)
        lints_example(documented("README.md", "cargo run"), repository, from_path)
        run(documented("README.md", "cargo install"), repository, from_path)

        recipe = documented("docs/integrations.md", "cargo install")
        recipe = recipe.replace("https://github.com/OWNER/launchlint", repository.as_uri()).replace("REV", commit)
        run(recipe, Path(scratch), from_git)

        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        run(documented("docs/integrations.md", "pip install maturin"), repository, venv)
        wheels = Path(QUICK_BUILDS["CARGO_TARGET_DIR"], "wheels")
        (repository / "target").mkdir(exist_ok=True)
        shutil.move(wheels, repository / "target")
        run(documented("docs/integrations.md", "pip install target/"), repository, venv)

        for prefix in (from_path, from_git, venv):
            lints_example(f"{prefix / 'bin/launchlint'} {EXAMPLE}", repository, prefix)


if __name__ == "__main__":
    main()
