"""Annotations that carry the constraints on the parameters of networks."""

from typing import Annotated, Any

import numpy as np

from sktime_flare._base.constraints import (
    BOOLEAN,
    COUNT,
    FRACTION,
    FRACTION_OR_ZERO,
    NON_NEGATIVE,
    POSITIVE,
    Rule,
    require_integer,
    require_one_of,
    require_sequence_of,
)

_VERBOSITY = Rule(
    "a bool or an integer", lambda value: isinstance(value, int | np.integer | np.bool_)
)
_OPTIMIZER = Rule(
    "the name of a Keras optimizer, or an instance of one",
    lambda value: (
        not isinstance(value, type)
        and (isinstance(value, str) or hasattr(value, "apply_gradients"))
    ),
)
_LOSS = Rule("a Keras loss, or its name", lambda value: isinstance(value, str) or callable(value))
_LIST = Rule("a list", lambda value: isinstance(value, list | tuple))
_LAYER_SIZE = require_integer(1, 10_000)
_KERNEL_SIZE = require_integer(1, 1_000)
_SHORT_SEQUENCE = Rule("a tuple of at most 32 items", lambda items: len(items) <= 32)

type AutoCount = Annotated[int | str, require_integer(1, 500_000).or_one_of("auto")]
type AutoFlag = Annotated[bool | str, BOOLEAN.or_one_of("auto")]
type AutoNonNegative = Annotated[float | str, NON_NEGATIVE.or_one_of("auto")]
type AutoPositive = Annotated[float | str, POSITIVE.or_one_of("auto")]
type EpochCount = Annotated[int | None, require_integer(1, 100_000).or_one_of(None)]
type LayerCount = Annotated[int, require_integer(1, 100)]
type LayerSize = Annotated[int, _LAYER_SIZE]
type LayerSizes = Annotated[tuple[int, ...], require_sequence_of(_LAYER_SIZE), _SHORT_SEQUENCE]
type KernelSize = Annotated[int, _KERNEL_SIZE]
type KernelSizes = Annotated[tuple[int, ...], require_sequence_of(_KERNEL_SIZE), _SHORT_SEQUENCE]
type DropoutRate = Annotated[float, FRACTION_OR_ZERO]
type DTypePolicy = Annotated[str, require_one_of("float32", "mixed_bfloat16", "mixed_float16")]
type HeadInitialisation = Annotated[str, require_one_of("priors", "glorot")]
type Loss = Annotated[Any, _LOSS]
type Optimizer = Annotated[Any, _OPTIMIZER]
type OptionalCount = Annotated[int | None, COUNT.or_one_of(None)]
type OptionalFraction = Annotated[float | None, FRACTION.or_one_of(None)]
type OptionalList = Annotated[list[Any] | None, _LIST.or_one_of(None)]
type Pooling = Annotated[str, require_one_of("auto", "flatten", "segments", "average")]
type Recipe = Annotated[str, require_one_of("auto", "regularised", "flexible")]
type Schedule = Annotated[str, require_one_of("auto", "cosine", "constant")]
type Verbosity = Annotated[bool | int, _VERBOSITY]
