"""The docstring template of the networks."""

import os

from sktime_flare.classification import (
    BaseNetworkClassifier,
    KerasNetworkClassifier,
    ODCNNClassifier,
)
from tests.support import ROOT, run_python


def test_template_shows_class_defaults_and_overridden_descriptions():
    assert 'schedule : {"auto", "cosine", "constant"}, default="cosine"' in ODCNNClassifier.__doc__
    assert 'taper : bool or "auto", default=False\n    Initialise' in ODCNNClassifier.__doc__
    assert "initial kernels of ``layers.Conv``" in BaseNetworkClassifier.__doc__
    assert "taper" not in KerasNetworkClassifier.__doc__
    assert "{shared_" not in ODCNNClassifier.__doc__


def test_template_accepts_class_when_docstrings_are_stripped():
    # Loads only the template's module: compiling all dependencies for -OO would be slow.
    code = """
import runpy
module = runpy.run_path("sktime_flare/classification/deep_learning/_docstrings.py")
@module["fill_docstring"](taper="No effect.")
class Network:
    "{shared_parameters}"
print(Network.__doc__)
"""
    assert run_python(code, cwd=ROOT, env=os.environ | {"PYTHONOPTIMIZE": "2"}).stdout == "None\n"
