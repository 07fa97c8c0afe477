"""Decorrelate scaled channels, separately for the window means and the changes within windows.

The changes are a twentieth of the differences between windows, too small for a short training.
"""

import numpy as np

# The ridge terms limit the amplification of directions that contain only noise.
_MEAN_RIDGE = 0.03
_CHANGE_RIDGE = 0.003
_CHANGE_SCALE = 0.5


def fit_whitening(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the centre, and the whitening matrices for window means and for changes."""
    changes = x - x.mean(axis=2, keepdims=True)
    mean_matrix = _compute_zca_matrix(x, _MEAN_RIDGE)
    change_matrix = _CHANGE_SCALE * _compute_zca_matrix(changes, _CHANGE_RIDGE)
    return x.mean(axis=(0, 2)), mean_matrix, change_matrix


def apply_whitening(
    x: np.ndarray, centre: np.ndarray, mean_matrix: np.ndarray, change_matrix: np.ndarray
) -> np.ndarray:
    window_means = x.mean(axis=2, keepdims=True)
    whitened = change_matrix @ (x - window_means)
    whitened += mean_matrix @ (window_means - centre[:, None])
    return whitened


def _compute_zca_matrix(x: np.ndarray, ridge: float) -> np.ndarray:
    """Return the matrix that decorrelates the channels with the minimum change to each channel."""
    covariance = np.atleast_2d(np.cov(x.swapaxes(0, 1).reshape(x.shape[1], -1)))
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    return eigenvectors / np.sqrt(eigenvalues + ridge) @ eigenvectors.T
