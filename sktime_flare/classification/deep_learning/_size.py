"""Reject combinations of parameters that would exhaust memory, before Keras is imported."""

from typing import Any, NamedTuple

_MAX_WEIGHTS = 10**8  # training retains about eight float32 copies of each
_MAX_BATCH_ACTIVATIONS = 4 * 10**9
_MAX_DRAWS = 10**8  # the row indices of an epoch are drawn at once


class NetworkSize(NamedTuple):
    """An estimate from the kernels and the layers' outputs, and the parameters it depends on."""

    n_weights: int
    n_activations: int  # for one window
    parameter_names: tuple[str, ...]


def check_draw_count(n_batches: int, batch_size: int) -> None:
    if (draw_count := n_batches * batch_size) > _MAX_DRAWS:
        raise ValueError(
            f"n_batches={n_batches} and batch_size={batch_size} draw {draw_count:,} windows; the "
            f"maximum is {_MAX_DRAWS:,}. Decrease either, or set `n_epochs`."
        )


def check_network_size(network: Any, size: NetworkSize, batch_size: int) -> None:
    """Raise an error if ``size`` exceeds a limit, with ``batch_size`` windows in a batch."""
    parameters = ", ".join(f"{name}={getattr(network, name)!r}" for name in size.parameter_names)
    description = (
        f"For {network.n_channels_} channels and {network.n_steps_} steps, "
        f"{type(network).__name__} with {parameters}"
    )
    if size.n_weights > _MAX_WEIGHTS:
        raise ValueError(
            f"{description} has about {size.n_weights:,} weights; the maximum is "
            f"{_MAX_WEIGHTS:,}. Decrease these parameters."
        )
    if (n_activations := size.n_activations * batch_size) > _MAX_BATCH_ACTIVATIONS:
        raise MemoryError(
            f"{description} computes about {n_activations:,} activations per batch with "
            f"batch_size={network.settings_['batch_size']}; the maximum is "
            f"{_MAX_BATCH_ACTIVATIONS:,}. Decrease `batch_size`, or use a smaller network."
        )
