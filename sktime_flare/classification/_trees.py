"""Gradient-boosted trees with monotonic constraints, stored as plain arrays for model files."""

import numpy as np
from scipy.special import expit, logit
from sklearn.tree import DecisionTreeRegressor

from sktime_flare._utils.cache import compile_with_numba
from sktime_flare.classification._linear import compute_correlations

_N_TREES = 50
_MAX_DEPTH = 3
_LEARNING_RATE = 0.1
_MONOTONIC_CORRELATION = 0.15  # a feature with a larger absolute correlation is constrained

# Maps attribute names of scikit-learn's `Tree` to arrays of shape (trees, nodes).
type Forest = dict[str, np.ndarray]


def fit_forest(
    features: np.ndarray, target: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> Forest:
    """Boost the log-odds of ``target`` by Newton steps, each on a random third of the rows."""
    features = features.astype(np.float32)
    correlations = compute_correlations(features, target, weights)
    is_monotonic = np.abs(correlations) > _MONOTONIC_CORRELATION
    monotonic_constraints = np.where(is_monotonic, np.sign(correlations), 0).astype(int)
    prior_log_odds = logit(np.average(target, weights=weights))
    log_odds = np.full(len(features), prior_log_odds)
    subsample_size = max(200, len(features) // 3)

    shape = (_N_TREES, 2 ** (_MAX_DEPTH + 1) - 1)
    forest = {name: np.zeros(shape, int) for name in ("feature", "children_left", "children_right")}
    forest |= {name: np.zeros(shape) for name in ("threshold", "value")}
    for tree_index in range(_N_TREES):
        rows = rng.permutation(len(features))[:subsample_size]
        probabilities = expit(log_odds[rows])
        hessians = np.maximum(probabilities * (1 - probabilities), 0.01)
        newton_steps = (target[rows] - probabilities) / hessians
        tree = DecisionTreeRegressor(
            max_depth=_MAX_DEPTH,
            max_features=0.3,
            min_weight_fraction_leaf=0.03,
            monotonic_cst=monotonic_constraints,
            random_state=rng.integers(2**31),
        )
        tree.fit(features[rows], newton_steps, weights[rows] * hessians)
        log_odds += _LEARNING_RATE * tree.predict(features)
        for name, node_values in forest.items():
            node_values[tree_index, : tree.tree_.node_count] = getattr(tree.tree_, name).ravel()
    forest["value"] = _LEARNING_RATE * forest["value"] + prior_log_odds / _N_TREES
    return forest


def predict_log_odds(forest: Forest, features: np.ndarray) -> np.ndarray:
    children = np.dstack([forest["children_left"], forest["children_right"]])
    columns = np.ascontiguousarray(features.T, np.float32)
    return _sum_leaf_values(
        columns, forest["feature"], forest["threshold"], children, forest["value"]
    )


@compile_with_numba()
def _sum_leaf_values(
    columns: np.ndarray,
    split_features: np.ndarray,
    thresholds: np.ndarray,
    children: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """Apply one split at a time to all rows, so that the inner loops are branchless."""
    n_rows = columns.shape[1]
    totals = np.zeros(n_rows)
    row_nodes = np.empty(n_rows, np.int32)
    for tree in range(len(values)):
        row_nodes[:] = 0
        for node in range(values.shape[1]):  # a child has a higher index than its parent
            left, right = np.int32(children[tree, node, 0]), np.int32(children[tree, node, 1])
            if left > 0:
                column = columns[split_features[tree, node]]
                threshold = thresholds[tree, node]
                for row in range(len(row_nodes)):
                    child = left if column[row] <= threshold else right
                    row_nodes[row] = child if row_nodes[row] == node else row_nodes[row]
        for row in range(len(row_nodes)):
            totals[row] += values[tree, row_nodes[row]]
    return totals
