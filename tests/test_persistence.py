import io
import json
import os
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sktime.classification.dummy import DummyClassifier

from sktime_flare.augmentation import Jitter, Scaling
from sktime_flare.classification import (
    AugmentedClassifier,
    FlareEnsembleClassifier,
    LastValueClassifier,
    SummarySVMClassifier,
)
from sktime_flare.features import SummaryStatistics
from sktime_flare.persistence import load_metadata, load_model, save_model
from sktime_flare.preprocessing import ChannelScaler, GapFiller
from tests.support import corrupt_bytes, make_level_windows

X, Y = make_level_windows()
LABELS = np.array(["NF", "FL"], object)[Y]


@pytest.fixture
def path(tmp_path):
    save_model(FlareEnsembleClassifier().fit(X, Y), tmp_path / "model", {"note": ["é", 1]})
    return tmp_path / "model"


def rewrite_model_file(path, modify):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    modify(manifest, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(
            make_pipeline(GapFiller(), Jitter()),
            "passthrough",
            ChannelScaler(),
            SummarySVMClassifier(),
        ),
        Jitter() * ChannelScaler() * FlareEnsembleClassifier(threshold="hss"),
        AugmentedClassifier(
            SummarySVMClassifier(class_weight={"FL": 3}), [Scaling() * Jitter(), Jitter()]
        ),
        SummarySVMClassifier(SummaryStatistics(), random_state=np.random.RandomState(0)),
    ],
)
def test_composite_model_round_trips_and_can_be_refitted(model, path):
    save_model(model.fit(X, LABELS), path)
    loaded = load_model(path)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), LABELS)
    assert loaded.fit(X, LABELS[::-1]).score(X, LABELS) == 0


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda children: st.lists(children) | st.dictionaries(st.text(), children),
    max_leaves=5,
)
LABEL_VALUES = [st.integers(-99, 99), st.text("abXé ", min_size=1, max_size=3)]


@given(
    cls=st.sampled_from([FlareEnsembleClassifier, LastValueClassifier, SummarySVMClassifier]),
    labels=st.one_of(st.lists(each, min_size=2, max_size=4, unique=True) for each in LABEL_VALUES),
    C=st.floats(0.01, 100),
    scale=st.booleans(),
    seed=st.integers(0, 2**31),
    metadata=st.dictionaries(st.text(), JSON_VALUES, max_size=3),
)
def test_any_model_round_trips(tmp_path_factory, cls, labels, C, scale, seed, metadata):
    windows, codes = make_level_windows(24, len(labels), seed)
    windows = np.log(windows) if not scale else windows
    windows[0, 0, :3] = np.nan
    model = cls(C=C, scale=scale, random_state=seed).fit(windows, np.array(labels)[codes])
    path = tmp_path_factory.mktemp("round-trip") / "model"
    save_model(model, path, metadata)
    loaded = load_model(path)
    assert loaded.get_params() == model.get_params()
    assert load_metadata(path) == metadata
    np.testing.assert_array_equal(loaded.predict_proba(windows), model.predict_proba(windows))
    np.testing.assert_array_equal(loaded.predict(windows), model.predict(windows), strict=True)


def test_metadata_round_trips(path):
    assert load_metadata(path) == {"note": ["é", 1]}


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (AugmentedClassifier(DummyClassifier(), Jitter()), "DummyClassifier"),
        (make_pipeline(FunctionTransformer(), SummarySVMClassifier()), "FunctionTransformer"),
    ],
)
def test_third_party_estimator_is_rejected_by_name(model, name, path):
    with pytest.raises(TypeError, match=name):
        save_model(model.fit(X, Y), path)


def test_failed_save_leaves_existing_file_unchanged(path, monkeypatch):
    def raise_disk_full(*_, **__):
        raise OSError("No space left on device")

    before, model = path.read_bytes(), load_model(path)
    with pytest.raises(NotFittedError):
        save_model(SummarySVMClassifier(), path)
    with pytest.raises(TypeError, match="metadata must contain"):
        save_model(model, path, {"when": object()})
    monkeypatch.setattr(np, "save", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        save_model(model, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_newer_format_raises_upgrade_error(path):
    rewrite_model_file(path, lambda manifest, _: manifest.update(format=4, written_by="9.0"))
    with pytest.raises(ValueError, match=r"format version 4.*Upgrade to 9\.0"):
        load_model(path)


def test_loading_never_unpickles_or_builds_unregistered_classes(path, monkeypatch):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object))
    monkeypatch.setattr(pickle, "load", pytest.fail)
    rewrite_model_file(path, lambda _, members: members.update({"0.npy": pickled.getvalue()}))
    with pytest.raises(ValueError, match="corrupt"):
        load_model(path)
    rewrite_model_file(
        path, lambda manifest, _: manifest["model"].update({"class": "pathlib.Path"})
    )
    with pytest.raises(ValueError, match=r"pathlib\.Path"):
        load_model(path)


def test_corrupt_file_raises_error_or_loads_identical_model(path, rng):
    content, expected = path.read_bytes(), load_model(path).predict_proba(X)
    for _ in range(200):
        path.write_bytes(corrupt_bytes(content, rng))
        try:
            outcome = np.array_equal(load_model(path).predict_proba(X), expected)
        except ValueError as error:
            outcome = "is corrupt" in str(error)
        assert outcome


def test_unknown_parameter_raises_upgrade_error(path):
    rewrite_model_file(path, lambda manifest, _: manifest["model"]["params"].update(depth=3))
    with pytest.raises(ValueError, match=r"contains a FlareEnsembleClassifier\(.*depth\).*upgrade"):
        load_model(path)


def test_saving_through_symlink_preserves_the_symlink(path):
    link = path.with_name("current")
    link.symlink_to(path)
    save_model(load_model(path), link, {"new": True})
    assert link.is_symlink()
    assert load_metadata(path) == {"new": True}


def test_saving_to_named_pipe_writes_into_it(path):
    pipe, copy = path.with_name("pipe"), path.with_name("copy")
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as reader:
        content = reader.submit(pipe.read_bytes)
        save_model(load_model(path), pipe, {"new": True})
    copy.write_bytes(content.result())
    assert load_metadata(copy) == {"new": True}


def test_overwriting_preserves_permissions(path):
    path.chmod(0o600)
    save_model(load_model(path), path)
    assert path.stat().st_mode & 0o777 == 0o600
