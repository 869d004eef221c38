"""The `bagging-lab` command. Nothing heavy is imported before the flags have been read."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from bagging_core.errors import InputError
from bagging_core.terminal.flags import analyze_parser, predict_parser
from bagging_core.terminal.screen import literal

USAGE = """\
usage: bagging-lab [Streamlit's flags]
       bagging-lab analyze FILE --target COLUMN [options]
       bagging-lab predict MODEL NEW --output OUT.csv [options]

Without a command, serves the dashboard; --server.port 8600 chooses its port.

commands:
  analyze     how well a table's column can be predicted, and whether bagging helps
  predict     a file's rows, with a model that `analyze --save-model` wrote

options:
  -h, --help  show this help; after a command, that command's options
  --version   show the version"""
FAILED, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        print(f"bagging-lab: {literal(str(error))}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("bagging-lab: Cancelled.", file=sys.stderr)
        return INTERRUPTED
    return 0


def _dispatch(arguments: list[str]) -> None:
    first = arguments[0] if arguments else "--"
    if first in ("analyze", "predict"):
        parser = analyze_parser() if first == "analyze" else predict_parser()
        flags = parser.parse_args(arguments[1:])
        # Importing makes no garbage, and searching for it would take a fifth of a short run.
        gc.disable()
        try:
            command = import_module(f"bagging_core.terminal.{first}")
            from bagging_core.terminal.running import run_command
        finally:
            atexit.register(gc.freeze)
            gc.enable()
        run_command(command.run, flags)
    elif {"-h", "--help"} & set(arguments):
        print(USAGE)
    elif first == "--version":
        from importlib.metadata import version

        print(f"bagging-lab {version('bagging-lab')}")
    elif first.startswith("-"):
        from bagging_core.ui.server.startup import serve

        serve(arguments)
    else:
        raise InputError(f"There is no command {first!r}. See bagging-lab --help.")


if __name__ == "__main__":
    sys.exit(main())
