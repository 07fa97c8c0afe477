"""Constraints on parameter values, and the annotations that carry them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Annotated, Any

import numpy as np


@dataclass(frozen=True)
class Rule:
    """A constraint on a parameter.

    ``allowed`` describes the valid values for the error message, and the predicate ``holds``
    returns whether a value is valid.
    """

    allowed: str
    holds: Callable[[Any], bool] = field(repr=False)

    def check(self, name: str, value: object) -> None:
        """Raise a ``ValueError`` that names the parameter ``name`` if ``value`` is invalid."""
        if not self.holds(value):
            raise ValueError(f"{name} must be {self.allowed}, got {value!r}.")

    def or_one_of(self, *options: str | None) -> Rule:
        """Return a constraint that also allows ``options``."""
        return Rule(
            " or ".join([self.allowed, *map(repr, options)]),
            lambda value: (isinstance(value, str | None) and value in options) or self.holds(value),
        )


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def require_integer(minimum: int, maximum: float = math.inf) -> Rule:
    upper_bound = f" and at most {maximum:,}" if math.isfinite(maximum) else ""
    return Rule(
        f"an integer of at least {minimum}{upper_bound}",
        lambda value: (
            is_number(value) and isinstance(value, Integral) and minimum <= int(value) <= maximum
        ),
    )


def require_one_of(*options: str) -> Rule:
    return Rule(
        " or ".join(map(repr, options)), lambda value: isinstance(value, str) and value in options
    )


def require_sequence_of(item_rule: Rule) -> Rule:
    return Rule(
        f"a non-empty tuple, each item {item_rule.allowed}",
        lambda items: (
            isinstance(items, tuple | list) and bool(items) and all(map(item_rule.holds, items))
        ),
    )


COUNT = require_integer(1)
POSITIVE = Rule("a number above 0", lambda value: is_number(value) and value > 0)
NON_NEGATIVE = Rule("a number of at least 0", lambda value: is_number(value) and value >= 0)
FRACTION = Rule("a number between 0 and 1", lambda value: is_number(value) and 0 < value < 1)
FRACTION_OR_ONE = Rule(
    "a number above 0 and at most 1", lambda value: is_number(value) and 0 < value <= 1
)
FRACTION_OR_ZERO = Rule(
    "a number from 0 to below 1", lambda value: is_number(value) and 0 <= value < 1
)
BOOLEAN = Rule("True or False", lambda value: isinstance(value, bool | np.bool_))
SEED = Rule(
    "None, an integer of at least 0, a RandomState or a Generator",
    lambda value: (
        isinstance(value, np.random.RandomState | np.random.Generator | None)
        or require_integer(0).holds(value)
    ),
)

type Count = Annotated[int, COUNT]
type Counts = Annotated[tuple[int, ...], require_sequence_of(COUNT)]
type Positive = Annotated[float, POSITIVE]
type NonNegative = Annotated[float, NON_NEGATIVE]
type Share = Annotated[float, FRACTION_OR_ONE]
type Flag = Annotated[bool, BOOLEAN]
type Seed = Annotated[int | np.random.RandomState | np.random.Generator | None, SEED]
