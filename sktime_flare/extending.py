"""The base classes and annotations for writing a new estimator.

``@estimator`` turns a class's annotated fields into its constructor; an explicit ``__init__`` works
too. The annotations below also carry the constraint that ``fit`` validates. For another constraint,
write ``Annotated[type, Rule(description, predicate)]``, or a ``type`` alias of it.

| annotation | allows |
|---|---|
| ``Count``, ``Counts`` | an integer of at least 1; a tuple of them |
| ``Positive``, ``NonNegative`` | a number above 0; a number of at least 0 |
| ``Share`` | a number above 0 and at most 1 |
| ``Flag`` | True or False |
| ``Seed`` | any valid ``random_state`` |

A subclass of ``BaseFlareClassifier`` receives its data as a ``TrainingSet``.
``PreparingClassifier`` adds gap filling and scaling.
"""

from sktime_flare._base.constraints import (
    Count,
    Counts,
    Flag,
    NonNegative,
    Positive,
    Rule,
    Seed,
    Share,
)
from sktime_flare._base.parameters import estimator
from sktime_flare.classification._base import BaseFlareClassifier
from sktime_flare.classification._preprocessing_base import PreparingClassifier
from sktime_flare.classification._training_set import TrainingSet

__all__ = [
    "BaseFlareClassifier",
    "Count",
    "Counts",
    "Flag",
    "NonNegative",
    "Positive",
    "PreparingClassifier",
    "Rule",
    "Seed",
    "Share",
    "TrainingSet",
    "estimator",
]
