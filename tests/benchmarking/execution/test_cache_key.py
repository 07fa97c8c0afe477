"""Which changes to data, parameters, libraries and user code invalidate a stored fit."""

import linecache
import subprocess
import sys
from dataclasses import replace
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from sktime_flare.benchmarking import compare
from sktime_flare.benchmarking._execution.cache_key import describe_object
from sktime_flare.benchmarking._execution.inputs import get_library_versions
from tests.benchmarking.instrumented_classifiers import LoggingClassifier, count_logged_fits

USER_SOURCE = """
import functools, threading
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sktime_flare.classification import FlareEnsembleClassifier

LEVEL = 1
fit_log = []

class Settings:
    pass

settings = Settings()
settings.lock, settings.factor = threading.Lock(), 1

@functools.cache
def get_cached_factor():
    return 1

def scale_windows(X):
    return X * LEVEL * get_cached_factor() * settings.factor

def transform_windows(X):
    return scale_windows(X)

class Parent(FlareEnsembleClassifier):
    scale_by = 1

    def _train(self, data, rng):
        fit_log.append(1)
        self.LEVEL, self.scale_by = LEVEL, float(self.scale_by)
        super()._train(data, rng)

class Child(Parent):
    pass

model = make_pipeline(FunctionTransformer(transform_windows), Child())
"""


@pytest.fixture
def load_module(tmp_path, monkeypatch):
    """Return a function that executes source from a file, a notebook's line cache, or `exec`."""

    def execute_source(source, origin="file"):
        path = tmp_path / "user_module.py"
        filename = {"file": str(path), "notebook": "<cell-1>", "exec": "<exec>"}[origin]
        if origin == "file":
            path.write_text(source)
            linecache.checkcache(filename)
        elif origin == "notebook":
            cache_entry = len(source), None, source.splitlines(keepends=True), filename
            monkeypatch.setitem(linecache.cache, filename, cache_entry)
        module = ModuleType("user_module")
        monkeypatch.setitem(sys.modules, "user_module", module)
        exec(compile(source, filename, "exec"), vars(module))
        return module

    return execute_source


def test_changed_inputs_cause_new_fits_and_retain_stored_ones(data, tmp_path):
    log_path = tmp_path / "log"

    def run_comparison(model=None, data=data, **options):
        models = {"model": model or LoggingClassifier(str(log_path))}
        return compare(models, data, controls=False, store=tmp_path, **options)

    first_results = run_comparison()
    modified_X = data.X.copy()
    modified_X[7, 2, 11] = 1
    run_comparison(data=replace(data, X=modified_X))
    run_comparison(data=replace(data, y=np.roll(data.y, 1)))
    run_comparison(LoggingClassifier(str(log_path), C=2.0))
    run_comparison(seeds=[1])
    run_comparison(cv=[(data.meta["partition"] < 4, data.meta["partition"] == 4)])
    assert count_logged_fits(log_path) == 6
    pd.testing.assert_frame_equal(run_comparison().table, first_results.table)
    assert count_logged_fits(log_path) == 6


def test_cache_key_changes_when_library_version_changes(data, tmp_path, monkeypatch):
    models = {"model": LoggingClassifier(str(tmp_path / "log"))}
    compare(models, data, controls=False, store=tmp_path)
    monkeypatch.setitem(get_library_versions(), "scikit-learn", "99")
    compare(models, data, controls=False, store=tmp_path)
    assert count_logged_fits(tmp_path / "log") == 2


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_fit_count"),
    [
        ("\nLEVEL", "\n# A comment that changes every line number.\nLEVEL", 0),
        ("LEVEL = 1", "LEVEL = 2", 1),
        ("return 1", "return 2", 1),
        ("Lock(), 1", "Lock(), 2", 1),
        ("scale_by = 1", "scale_by = 2", 1),
        ("X * LEVEL", "X + LEVEL", 1),
        ("return scale_windows(X)", "return -scale_windows(X)", 1),
        ("_train(data, rng)", "_train(data, rng.spawn(1)[0])", 1),
    ],
)
@pytest.mark.parametrize("origin", ["file", "notebook", "exec"])
def test_cache_key_changes_when_user_code_changes_but_not_for_comments(
    old_text, new_text, expected_fit_count, origin, data, tmp_path, load_module
):
    for source in (USER_SOURCE, USER_SOURCE.replace(old_text, new_text)):
        module = load_module(source, origin)
        for _ in range(2):
            compare({"model": module.model}, data, controls=False, store=tmp_path)
    assert len(module.fit_log) == expected_fit_count


@pytest.mark.parametrize("origin", ["file", "notebook", "exec"])
def test_cache_key_is_unchanged_by_reading_annotations(origin, load_module):
    module = load_module(USER_SOURCE.replace("scale_by = 1", "scale_by: int = 1"), origin)
    expected = describe_object(module.model)
    assert module.Parent.__annotations__ == {"scale_by": int}
    assert module.Child.__annotations__ == {}
    assert describe_object(module.model) == expected


@pytest.mark.parametrize("origin", ["file", "notebook"])
def test_cache_key_depends_on_source_and_not_bytecode(origin, load_module):
    # Python folds both constants to 2, so only the source differs.
    literal, folded = (
        describe_object(load_module(f"def get_value(): return {value}", origin).get_value)
        for value in ("2", "1 + 1")
    )
    assert literal != folded


def test_cache_key_describes_running_code_when_its_file_is_edited(load_module):
    running = load_module("def scale_values(X): return X + X").scale_values
    edited = load_module("def scale_values(X): return X * X  # saved after the import").scale_values
    assert describe_object(running) != describe_object(edited)


def test_cache_key_differs_between_lambdas_on_one_line(load_module):
    first, second = load_module("steps = (lambda X: X + X), (lambda X: X * X)").steps
    assert describe_object(first) != describe_object(second)
    assert describe_object([first, second, first]) != describe_object([first, second, second])


def test_cache_key_of_repl_function_changes_only_when_its_body_changes(tmp_path):
    repl_input = f"""
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sktime_flare.benchmarking import compare
from sktime_flare.classification import LastValueClassifier
from sktime_flare.datasets import make_flare_dataset
data = make_flare_dataset(30, random_state=0, stride="12h")
def run_comparison():
    model = make_pipeline(FunctionTransformer(transform_windows), LastValueClassifier())
    compare({{"model": model}}, data, controls=False, store={str(tmp_path)!r})

def transform_windows(X): return X

run_comparison(); run_comparison()
def transform_windows(X): return X

run_comparison()
def transform_windows(X): return X + X

run_comparison()
"""
    command = [sys.executable, "-i"]
    process = subprocess.run(command, input=repl_input, capture_output=True, text=True, check=True)
    assert "Error" not in process.stderr
    assert len(list((tmp_path / "fits").iterdir())) == 2


def test_cache_key_changes_when_lazily_imported_module_changes(tmp_path, monkeypatch):
    def scale_windows(X):
        import lazy_module

        return lazy_module.FACTOR * X

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lazy_module.py").write_text("FACTOR = 1")
    original_description = describe_object(scale_windows)
    (tmp_path / "lazy_module.py").write_text("FACTOR = 2")
    assert describe_object(scale_windows) != original_description
