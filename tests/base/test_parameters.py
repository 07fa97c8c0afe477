"""Parameter declaration and validation in the subclasses that users write."""

import inspect
import sys
from types import ModuleType
from typing import Annotated

import pytest
from sklearn.base import clone

from sktime_flare.classification import (
    LastValueClassifier,
    ODCNNClassifier,
    ResNetClassifier,
    SummarySVMClassifier,
)
from sktime_flare.extending import Count, Rule, estimator
from tests.support import make_level_windows

X, Y = make_level_windows()

USER_MODULE = """
from typing import TYPE_CHECKING, Annotated
from sktime_flare.classification import LastValueClassifier
from sktime_flare.extending import Count, Rule, estimator

if TYPE_CHECKING:
    import keras

type Even = Annotated[Count, Rule("an even number", lambda value: value % 2 == 0)]
type Width = Even

@estimator
class WithFields(LastValueClassifier):
    width: Width = 2
    optimizer: "keras.Optimizer | None" = None

@estimator
class WithConstructor(LastValueClassifier):
    def __init__(self, width: Width = 2, C: float = 1.0):
        self.width, self.C = width, C

class Undecorated(LastValueClassifier):
    def __init__(self, width: Width = 2, C: float = 1.0):
        self.width, self.C = width, C
"""


@pytest.mark.parametrize("header", ["", "from __future__ import annotations"])
@pytest.mark.parametrize("class_name", ["WithFields", "WithConstructor", "Undecorated"])
def test_fit_validates_through_type_aliases(header, class_name, monkeypatch):
    monkeypatch.setitem(sys.modules, "user_module", module := ModuleType("user_module"))
    exec(header + USER_MODULE, vars(module))
    cls = getattr(module, class_name)
    assert cls(width=4).fit(X, Y).score(X, Y) == 1
    for params, message in [
        ({"width": 3}, "width must be an even number, got 3"),
        ({"width": 0}, "width must be an integer of at least 1, got 0"),
        ({"C": -1}, "C must be a number above 0, got -1"),
    ]:
        with pytest.raises(ValueError, match=message):
            cls(**params).fit(X, Y)


def test_subclass_inherits_defaults_and_constraints():
    @estimator
    class Subclass(ResNetClassifier):
        extra: Count = 2

    expected = ResNetClassifier(n_blocks=1).get_params() | {"extra": 2}
    assert Subclass(n_blocks=1).get_params() == expected
    with pytest.raises(ValueError, match="n_batches must be"):
        Subclass(n_batches=0).fit(X, Y)


def test_redeclared_field_replaces_the_constraint():
    @estimator
    class Subclass(LastValueClassifier):
        C: Annotated[float, Rule("above 5", lambda value: value > 5)] = 6.0

    with pytest.raises(ValueError, match="C must be above 5, got -1"):
        Subclass(C=-1).fit(X, Y)


class SklearnStyle(SummarySVMClassifier):
    def __init__(self, C=2.0):
        self.C = C


class SktimeStyle(SummarySVMClassifier):
    def __init__(self, C=2.0):
        self.C = C
        super().__init__()


@pytest.mark.parametrize("cls", [SklearnStyle, SktimeStyle])
def test_explicit_constructor_may_follow_either_convention(cls):
    expected = SummarySVMClassifier(C=2).fit(X, Y).predict_proba(X)
    assert cls().clone().fit(X, Y).predict_proba(X) == pytest.approx(expected)


@pytest.mark.parametrize("forced_value", [0.25, LastValueClassifier().C])
def test_value_passed_to_parent_constructor_is_not_reset(forced_value):
    class Subclass(LastValueClassifier):
        def __init__(self, C=None):
            super().__init__(C=forced_value if C is None else C)

    assert Subclass().C == clone(Subclass()).C == Subclass().fit(X, Y).C == forced_value
    assert Subclass(C=3).C == 3


def test_set_params_discards_values_from_the_previous_construction():
    class Subclass(ODCNNClassifier):
        def __init__(self, is_wide=False):
            self.is_wide = is_wide
            super().__init__(**({"n_filters": 64} if is_wide else {}))

    model = Subclass(is_wide=True)
    assert model.n_filters == 64
    assert model.set_params(is_wide=False).n_filters == ODCNNClassifier().n_filters


def test_parameter_passed_through_kwargs_is_rejected():
    class Subclass(SummarySVMClassifier):
        def __init__(self, **params):
            super().__init__(**params)

    with pytest.raises(TypeError, match="must name the parameter 'C'"):
        Subclass(C=2)


def test_signature_shows_plain_types():
    @estimator
    class Subclass(ODCNNClassifier):
        width: Count = 3

    assert "n_layers: int = 1" in str(inspect.signature(ODCNNClassifier))
    assert "width: int = 3, *" in str(inspect.signature(Subclass))
    assert "n_layers: int = 1" in str(inspect.signature(Subclass))
