"""What can go wrong in any command, as a message in the terminal's own terms."""

import sys
from argparse import Namespace
from collections.abc import Callable

from bagging_core.errors import InputError
from bagging_core.tables import Ambiguity
from bagging_core.terminal.flags import Flags, flag_text


def run_command(command: Callable[[Flags], None], arguments: Namespace) -> None:
    try:
        command({"quiet": False, **vars(arguments)})
    except Ambiguity as doubt:
        ways = (f"{flag_text(doubt.option, value)} ({way})" for way, value in doubt.choices.items())
        raise InputError(f"{doubt} Add {' or '.join(ways)}.") from doubt
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        sys.stdout = None
    except OSError as error:
        raise InputError(f"{error.filename or 'A file'}: {error.strerror or error}.") from error
    except MemoryError as error:
        raise InputError("There is not enough memory for this table.") from error
