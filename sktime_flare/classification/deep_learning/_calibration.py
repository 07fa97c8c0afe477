"""Select the training windows on which a network is calibrated."""

import numpy as np

from sktime_flare.classification._training_set import TrainingSet, draw_weighted_sample

MAX_CALIBRATION_DRAWS = 5000


def draw_calibration_sample(
    data: TrainingSet, n_classes: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return unique row indices that include every class, and the number of draws of each row."""
    # Oversample rare classes only mildly: calibrating high probabilities needs common classes too.
    weights = data.weights / np.sqrt(data.class_totals)[data.y]
    one_row_per_class = [np.argmax(weights * (data.y == label)) for label in range(n_classes)]
    rows = draw_weighted_sample(data.y, weights, min(MAX_CALIBRATION_DRAWS, len(data.y)), rng)
    return np.unique(np.append(rows, one_row_per_class), return_counts=True)
