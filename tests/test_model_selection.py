import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, cross_validate

from sktime_flare.model_selection import PartitionSplit, RegionKFold


@pytest.mark.parametrize("seed", range(20))
def test_every_fold_has_flares_and_no_shared_region(seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(30).repeat(rng.integers(1, 200, 30)))
    y = np.zeros(len(groups), int)
    y[np.unique(groups, return_index=True)[1][:4]] = 1  # as many flaring regions as folds
    folds = list(RegionKFold(4, random_state=seed or None).split(y, y, groups))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    for train, test in folds:
        assert y[test].sum() == 1
        assert not set(groups[train]) & set(groups[test])
        assert (np.diff(test) > 0).all()


@given(
    n_splits=st.integers(2, 5),
    region_sizes=st.lists(
        st.tuples(st.integers(1, 30), st.integers(0, 9)), min_size=5, max_size=25
    ),
    random_state=st.none() | st.integers(0, 99),
    order_seed=st.integers(0, 99),
)
def test_region_k_fold_invariants(n_splits, region_sizes, random_state, order_seed):
    n_quiet, n_flaring = np.array(region_sizes).T
    n_flaring[:n_splits] += 1  # at least one flaring region for each fold
    n_quiet += n_flaring  # so that flares are the rarer class
    region_ids = 7 * np.arange(len(region_sizes))
    groups = np.append(region_ids.repeat(n_quiet), region_ids.repeat(n_flaring))
    y = np.repeat([0, 1], [n_quiet.sum(), n_flaring.sum()])
    splitter = RegionKFold(n_splits, random_state=random_state)
    folds = list(splitter.split(y, y, groups))

    assert len(folds) == n_splits
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(len(y)))
        assert not set(groups[train]) & set(groups[test])
    flares_per_fold = [y[test].sum() for _, test in folds]
    assert min(flares_per_fold) > 0
    assert np.ptp(flares_per_fold) <= n_flaring.max()

    order = np.random.default_rng(order_seed).permutation(len(y))
    shuffled_folds = splitter.split(y, y[order], groups[order])
    for (_, test), (_, shuffled_test) in zip(folds, shuffled_folds, strict=True):
        assert set(groups[test]) == set(groups[order][shuffled_test])


def test_folds_have_similar_sizes(data):
    sizes = [len(test) for _, test in RegionKFold(3).split(data.X, data.y, data.groups)]
    assert max(sizes) < 1.1 * min(sizes)


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("paper", [([1, 2, 3, 5], [4])]),
        ("chronological", [(list(range(1, p)), [p]) for p in (2, 3, 4, 5)]),
        ("leave-one-out", [([q for q in range(1, 6) if q != p], [p]) for p in range(1, 6)]),
    ],
)
def test_partition_scheme_yields_expected_folds(scheme, expected, data):
    cv, partition = PartitionSplit(data.partition_of, scheme), data.meta["partition"].to_numpy()
    folds = [
        tuple(sorted(set(partition[side])) for side in fold)
        for fold in cv.split(data.X, data.y, data.groups)
    ]
    assert folds == expected
    assert cv.get_n_splits() == len(expected)


def test_partition_split_works_on_a_subset(data, split):
    train, _ = split
    cv = PartitionSplit(data.partition_of)
    assert (
        cv.get_n_splits(groups=train.groups)
        == len(list(cv.split(train.X, train.y, train.groups)))
        == 3
    )


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (RegionKFold(2), None, "requires each window's region"),
        (RegionKFold(2, groups=[1, 2, 3]), None, "3 entries, but X has 4"),
        (RegionKFold(5), [1, 2, 3, 4], "at most the number of regions, 4, got 5"),
        (RegionKFold(1), [1, 2, 3, 4], "n_splits must be"),
        (RegionKFold(2), [1, 1, 2, 2], "test set of fold 1|training set of fold 0"),
        (PartitionSplit(pd.Series([1, 1, 2, 2])), [1, 1, 2, 2], "indexed by position"),
        (PartitionSplit({1: 1, 2: 2}), [1, 1, 2, 3], "lacks the region 3"),
        (PartitionSplit({1: 1, 2: 2}, "paper"), [1, 1, 2, 2], "requires partition 4"),
        (PartitionSplit({1: 1, 2: 4}, "paper"), [1, 1, 2, 2], "test set of fold 0"),
    ],
)
def test_invalid_split_raises_error(cv, groups, message):
    with pytest.raises(ValueError, match=message):
        list(cv.split(np.zeros(4), [1, 0, 0, 0], groups))


@pytest.mark.parametrize("has_splitter_groups", [False, True])
def test_advice_for_missing_groups_in_nested_search_works(has_splitter_groups):
    y, groups = np.arange(40) % 2, np.arange(40) // 4
    X = np.zeros((40, 1))
    inner_cv = RegionKFold(2, groups=groups if has_splitter_groups else None)
    search = GridSearchCV(DummyClassifier(), {}, cv=inner_cv)
    options = {"cv": RegionKFold(2), "error_score": "raise"}
    with pytest.raises(ValueError, match=r"enable_metadata_routing=True.*params=\{'groups'"):
        cross_validate(search, X, y, groups=groups, **options)

    search.set_params(cv=RegionKFold(2))
    with config_context(enable_metadata_routing=True):
        scores = cross_validate(search, X, y, params={"groups": groups}, **options)
    assert scores["test_score"].tolist() == [0.5, 0.5]
