"""The docstring, the signature and the dataclass fields of each public class agree."""

import dataclasses
import inspect
import re
from importlib import import_module

import pytest

from sktime_flare.datasets import WindowRule
from sktime_flare.extending import Rule
from tests.support import make_level_windows

NAMES = "augmentation benchmarking classification datasets extending features forecasting"
MODULES = [import_module(f"sktime_flare.{name}") for name in NAMES.split()]
MODULES += [import_module(f"sktime_flare.{name}") for name in ("model_selection", "preprocessing")]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
CLASSES = [member for member in PUBLIC.values() if isinstance(member, type) and member is not Rule]


def parse_sections(cls):
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(cls.__doc__), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("cls", CLASSES)
def test_docstring_lists_each_parameter_with_its_default(cls):
    entries = re.findall(r"^(\w+) : (.*)\n    \S", parse_sections(cls).get("Parameters", ""), re.M)
    documented = {name: type_text.partition("default=")[2] for name, type_text in entries}
    defaults = {
        name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()
    }
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
    assert {
        name: eval(text, {"WindowRule": WindowRule}) if text else inspect.Parameter.empty
        for name, text in documented.items()
    } == {name: default for name, default in defaults.items() if name[0] != "_"}


@pytest.mark.parametrize("cls", CLASSES)
def test_docstring_has_attributes_see_also_and_references(cls):
    sections = parse_sections(cls)
    assert {"Attributes", "See Also", "References"} <= sections.keys()
    assert set(re.findall(r"^(\w+) :", sections["See Also"], re.M)) <= PUBLIC.keys()
    if hasattr(cls, "create_test_instance") and not re.match("Base|Preparing", cls.__name__):
        assert "_store_parameters(locals())" in inspect.getsource(
            cls.__init__
        )  # explicit, for editors
        assert {f.name for f in dataclasses.fields(cls)} == inspect.signature(cls).parameters.keys()
        if not hasattr(cls, "plain") or cls.__name__ == "ODCNNClassifier":  # one network suffices
            fitted = cls.create_test_instance().fit(*make_level_windows())
            names = re.findall(r"^(\w+) :", sections["Attributes"], re.M)
            assert [name for name in names if not hasattr(fitted, name)] == []


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isfunction(PUBLIC[name])])
def test_signature_of_public_function_can_be_inspected(name):
    # Evaluates the deferred annotations, which fails for a name imported under TYPE_CHECKING.
    assert inspect.signature(PUBLIC[name]).return_annotation is not inspect.Signature.empty
