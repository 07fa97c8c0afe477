"""Rewrite the parameter names in the library's messages as command-line options."""

import re
from argparse import Namespace

# Parameters whose option has another name.
_OPTION_ALIASES = {
    "figure_format": "figures",
    "folder": "out",
    "n_folds": "folds",
    "n_jobs": "jobs",
    "random_state": "seed",
}
_NON_OPTIONS = ("command", "model")  # positional in at least one command
_PARAMETER_PATTERN = re.compile(
    r"""
    `(?P<quoted>\w+)`
    | (?<![\w./\\?&'"(-]) (?P<assigned>\w+) (?==[^=])
    | ^(?:\w+'s\ )? (?P<subject>\w+) (?=\ must\ )
    """,
    re.VERBOSE,
)


def format_option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def substitute_option_names(message: str, options: Namespace) -> str:
    """Replace each parameter in ``message`` for which the running command has an option.

    A message names a parameter in backticks, as ``name=value``, or as the subject of "must".
    """

    def replace_parameter(match: re.Match[str]) -> str:
        parameter = match["quoted"] or match["assigned"] or match["subject"]
        name = _OPTION_ALIASES.get(parameter, parameter)
        is_option = name in options and name not in _NON_OPTIONS
        return format_option(name) if is_option else match[0]

    return _PARAMETER_PATTERN.sub(replace_parameter, message)
