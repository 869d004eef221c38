"""Runs the sections. A section is any module of this package that defines `run(options)`."""

import argparse
import importlib
import os
import platform
import sys
import time
import traceback
from pathlib import Path

from benchmarks.harness import Options, record, said, say


def sections() -> list[str]:
    """Found by their text, so that running one section needs no other section's peers."""
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [module.stem for module in modules if b"\ndef run(" in module.read_bytes()]


def main() -> int:
    known = sections()
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Time Bagging Lab, and update benchmarks/results.md."
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(known))
    parser.add_argument("--files", type=Path, metavar="FOLDER", help="a folder of real tables")
    parser.add_argument(
        "--autogluon", type=Path, metavar="PYTHON", help="an interpreter that has AutoGluon"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(known):
        parser.error(f"no section is called {min(unknown)}; choose from {', '.join(known)}")
    if arguments.files and not arguments.files.is_dir():
        parser.error(f"{arguments.files} is not a folder")
    failed = []
    for name in arguments.sections or known:
        start = time.perf_counter()
        said.clear()
        say(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
        try:
            importlib.import_module(f"benchmarks.{name}").run(
                Options(arguments.files, arguments.autogluon)
            )
            # A section that lacks its input says nothing, and keeps its earlier results.
            if said:
                record(name)
        except Exception:
            # The other sections' minutes are not lost with this one.
            traceback.print_exc()
            failed.append(name)
        print(f"[{name}: {time.perf_counter() - start:.0f} s]", file=sys.stderr)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
