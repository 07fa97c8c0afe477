"""The ``sktime-flare`` command."""

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence

from sktime_flare.cli._messages import substitute_option_names
from sktime_flare.cli._parser import make_parser
from sktime_flare.exceptions import StaleDataError

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status.

    That is 0, 1 if a model of a benchmark failed, 2 for invalid input, or 3 if the input of a
    forecast is stale.
    """
    options = make_parser().parse_args(arguments)
    if arguments is None:
        # No caller shares this process. Garbage collection over the imported modules takes a
        # fifth of a short run, at start-up and at exit.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    from sktime_flare.cli._commands import COMMANDS, STALE_STATUS  # late, so that --help is fast

    def print_message(prefix: str, message: object) -> None:
        print(f"{prefix}: {substitute_option_names(str(message), options)}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_message("Note", message)
        try:
            return COMMANDS[options.command](options) or 0
        except (ValueError, OSError, ModuleNotFoundError) as error:
            print_message(f"sktime-flare {options.command}: error", error)
            return STALE_STATUS if isinstance(error, StaleDataError) else 2
        except KeyboardInterrupt:
            return 130
