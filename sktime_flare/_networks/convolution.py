"""One-dimensional convolution as matrix products.

For wide kernels, the backward pass of TensorFlow's CPU implementation is up to a hundred times
slower. Series are time-major, (steps, windows, channels), so that no method needs a transpose.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from keras import ops

from sktime_flare._networks.backend import Tensor, has_accelerator
from sktime_flare._networks.matmul import (
    force_row_major,
    materialise,
    multiply_along_time,
    multiply_by_weights,
    multiply_copy_by_weights,
)

_COPY_COST = 40  # the time to copy one value, in multiplications
_TILE_COPY_COST = 20  # tiles are copied in longer contiguous runs
_ASSUMED_BATCH_SIZE = 64  # for a step that is traced with an unknown batch size
_MAX_BLOCK_DIAGONAL_CHANNELS = 48
_MAX_GATHER_CHANNELS = 7


class KernelGeometry(NamedTuple):
    """The positions of a convolution kernel or a pooling window along a series."""

    n_steps: int
    size: int
    padding: str
    stride: int = 1
    dilation: int = 1

    @property
    def dilated_size(self) -> int:
        return self.dilation * (self.size - 1) + 1

    @property
    def n_outputs(self) -> int:
        n_positions = self.n_steps
        if self.padding == "valid":
            n_positions -= self.dilated_size - 1
        return math.ceil(n_positions / self.stride)

    @property
    def pad_widths(self) -> tuple[int, int]:
        """The number of padding steps before and after the series."""
        if self.padding == "causal":
            return self.dilated_size - 1, 0
        total = max(0, (self.n_outputs - 1) * self.stride + self.dilated_size - self.n_steps)
        return total // 2, total - total // 2

    @property
    def tap_offsets(self) -> range:
        """The index of each tap's first input in the padded series."""
        return range(0, self.dilated_size, self.dilation)

    def get_tile(self, n_tiles: int) -> KernelGeometry:
        """Return the geometry within each of ``n_tiles`` overlapping parts of the padded series."""
        n_steps = math.ceil(self.n_outputs / n_tiles) + self.dilated_size - 1
        return self._replace(n_steps=n_steps, padding="valid")

    def get_tap_slice(self, offset: int) -> slice:
        return slice(offset, offset + (self.n_outputs - 1) * self.stride + 1, self.stride)

    def extract_tap_inputs(self, x: Tensor, pad_value: float = 0) -> list[Tensor]:
        """Return the steps of ``x`` that each tap of the kernel reads."""
        if any(self.pad_widths):
            x = ops.pad(x, (self.pad_widths, (0, 0), (0, 0)), constant_values=pad_value)
        if self.stride == self.dilated_size == self.size:
            # The gradient of a reshape is far cheaper than that of strided slices.
            shape = (self.n_outputs, self.size, -1, x.shape[2])
            return ops.unstack(ops.reshape(x[: self.n_outputs * self.size], shape), axis=1)
        return [x[self.get_tap_slice(offset)] for offset in self.tap_offsets]


def convolve_series(x: Tensor, kernel: Tensor, geometry: KernelGeometry) -> Tensor:
    """Compute ``keras.ops.conv`` for time-major ``x``, including grouped convolutions."""
    _, channels_per_group, n_filters = kernel.shape
    n_groups = x.shape[2] // channels_per_group
    if n_groups == 1:
        return _convolve_ungrouped(x, kernel, geometry)
    # Groups run as a block-diagonal kernel. Its size is quadratic in their number, so chunk them.
    filters_per_group = n_filters // n_groups
    groups_per_chunk = max(1, _MAX_BLOCK_DIAGONAL_CHANNELS // channels_per_group)
    outputs = []
    for start in range(0, n_groups, groups_per_chunk):
        stop = min(start + groups_per_chunk, n_groups)
        group_mask = np.kron(np.eye(stop - start), np.ones((channels_per_group, filters_per_group)))
        filters = kernel[..., start * filters_per_group : stop * filters_per_group]
        block_diagonal = ops.tile(filters, (1, stop - start, 1)) * ops.cast(group_mask, x.dtype)
        channels = x[..., start * channels_per_group : stop * channels_per_group]
        outputs.append(_convolve_ungrouped(channels, block_diagonal, geometry))
    return ops.concatenate(outputs, -1)


def _convolve_ungrouped(x: Tensor, kernel: Tensor, geometry: KernelGeometry) -> Tensor:
    """Convolve with the method that has the lower estimated cost."""
    size, n_channels, n_filters = kernel.shape
    n_steps, _, _, stride, dilation = geometry
    is_aligned = n_steps % dilation == geometry.pad_widths[0] % dilation == 0
    if dilation > 1 and stride == 1 and is_aligned:
        # This equals an undilated convolution of interleaved subseries, which are shorter.
        undilated = geometry._replace(n_steps=n_steps // dilation, dilation=1)
        subseries = ops.reshape(x, (undilated.n_steps, -1, n_channels))
        y = _convolve_ungrouped(subseries, kernel, undilated)
        return ops.reshape(y, (geometry.n_outputs, -1, n_filters))
    n_windows = x.shape[1] or _ASSUMED_BATCH_SIZE

    def estimate_spectral_cost(n_tiles: int) -> float:
        tile = geometry.get_tile(n_tiles) if n_tiles > 1 else geometry
        n_products = 1.5 * (tile.n_steps + max(tile.pad_widths))
        n_values = tile.n_steps * n_channels + tile.n_outputs * n_filters
        kernel_cost = n_channels * n_filters * (1 + size / (n_tiles * n_windows))
        copy_cost = n_values * _TILE_COPY_COST if n_tiles > 1 else 0
        return n_tiles * (n_products * (n_values + kernel_cost) + copy_cost)

    n_tiles = 1
    # Tiles save multiplications, which dominate only on a CPU, with enough channels and windows.
    if (
        stride == 1
        and n_channels > _MAX_GATHER_CHANNELS
        and n_windows > 1
        and not has_accelerator()
    ):
        max_tiles = geometry.n_outputs // geometry.dilated_size
        n_tiles = min(range(1, max_tiles + 1), key=estimate_spectral_cost, default=1)
    patch_cost = geometry.n_outputs * size * n_channels * (n_filters + _COPY_COST)
    if patch_cost <= estimate_spectral_cost(n_tiles):
        return _convolve_patches(x, kernel, geometry)
    if n_tiles == 1:
        return _convolve_spectra(x, kernel, geometry)
    return _convolve_tiles(x, kernel, geometry, n_tiles)


def _convolve_tiles(x: Tensor, kernel: Tensor, geometry: KernelGeometry, n_tiles: int) -> Tensor:
    """Convolve overlapping tiles by their spectra (overlap-save): a transform's cost is quadratic.

    The stride must be 1, and a tile must have at least ``dilated_size`` outputs.
    """
    _, n_channels, n_filters = kernel.shape
    tile = geometry.get_tile(n_tiles)
    pad_before = geometry.pad_widths[0]
    pad_after = (n_tiles + 1) * tile.n_outputs - geometry.n_steps - pad_before
    padded = ops.pad(materialise(x), ((pad_before, pad_after), (0, 0), (0, 0)))
    blocks = ops.swapaxes(ops.reshape(padded, (n_tiles + 1, tile.n_outputs, -1)), 0, 1)
    tiles = ops.concatenate([blocks[:, :-1], blocks[: tile.dilated_size - 1, 1:]])
    y = _convolve_spectra(ops.reshape(tiles, (tile.n_steps, -1, n_channels)), kernel, tile)
    y = ops.swapaxes(ops.reshape(y, (tile.n_outputs, n_tiles, -1)), 0, 1)
    y = ops.reshape(y, (n_tiles * tile.n_outputs, -1, n_filters))
    return materialise(y[: geometry.n_outputs])


def _convolve_patches(x: Tensor, kernel: Tensor, geometry: KernelGeometry) -> Tensor:
    """Multiply the matrix of input patches by the flattened kernel (im2col)."""
    size, n_channels, n_filters = kernel.shape
    tap_inputs = geometry.extract_tap_inputs(x)
    patches = ops.reshape(ops.concatenate(tap_inputs, axis=-1), (-1, size * n_channels))
    weights = ops.reshape(kernel, (-1, n_filters))
    if size > 1 and n_channels <= _MAX_GATHER_CHANNELS:
        product = multiply_copy_by_weights(patches, weights, *_gather_patches(x, geometry))
    else:
        product = multiply_by_weights(patches, weights)
    return ops.reshape(product, (geometry.n_outputs, -1, n_filters))


def _gather_patches(x: Tensor, geometry: KernelGeometry) -> tuple[Tensor, Tensor]:
    """Return the patch matrix and its transpose.

    With few channels, concatenating the taps would copy only a few contiguous values at a time.
    """
    n_channels = x.shape[2]
    padded = ops.pad(x, (geometry.pad_widths, (0, 0), (0, 0)))
    steps = np.add.outer(np.arange(geometry.n_outputs) * geometry.stride, geometry.tap_offsets)
    flat_indices = np.add.outer(steps * n_channels, np.arange(n_channels))
    flat_indices = flat_indices.reshape(geometry.n_outputs, -1)
    window_major = ops.reshape(ops.swapaxes(padded, 0, 1), (-1, padded.shape[0] * n_channels))
    patches = ops.swapaxes(ops.take(window_major, flat_indices, axis=1), 0, 1)
    channel_major = force_row_major(ops.transpose(padded, (2, 0, 1)))
    tap_inputs = [
        channel_major[:, geometry.get_tap_slice(offset)] for offset in geometry.tap_offsets
    ]
    patch_size = geometry.size * n_channels
    return (
        ops.reshape(patches, (-1, patch_size)),
        ops.reshape(ops.concatenate(tap_inputs), (patch_size, -1)),
    )


def _convolve_spectra(x: Tensor, kernel: Tensor, geometry: KernelGeometry) -> Tensor:
    """Multiply the discrete Fourier transforms of ``x`` and ``kernel``, and invert the product."""
    series_transform, kernel_transform, inverse_transform = _compute_fourier_matrices(geometry)
    series_spectrum = multiply_along_time(series_transform, x)
    kernel_spectrum = multiply_along_time(kernel_transform, kernel)
    output_spectrum = multiply_by_weights(series_spectrum, kernel_spectrum)
    return multiply_along_time(inverse_transform, output_spectrum)


@lru_cache(64)
def _compute_fourier_matrices(geometry: KernelGeometry) -> list[np.ndarray]:
    """Return the real matrices of the series' transform, the kernel's transform and the inverse.

    A complex frequency has three rows, because a complex product needs three real products.
    """
    period = geometry.n_steps + max(geometry.pad_widths)  # wrap-around reads only padding
    input_positions = np.arange(geometry.n_steps)
    tap_positions = np.arange(geometry.size) * geometry.dilation - geometry.pad_widths[0]
    output_positions = np.arange(geometry.n_outputs) * geometry.stride
    rows = []
    for frequency in range(period // 2 + 1):
        series, kernel, output = (
            np.exp(2j * np.pi * frequency * positions / period)
            for positions in (input_positions, tap_positions, output_positions)
        )
        if 2 * frequency % period == 0:  # the zero and Nyquist frequencies are real
            rows.append((series.real, kernel.real, output.real / period))
        else:
            output = 2 * output / period
            rows.append((series.real, kernel.real, output.real + output.imag))
            rows.append((series.imag, kernel.imag, output.real - output.imag))
            rows.append((series.real - series.imag, kernel.real + kernel.imag, -output.imag))
    series_transform, kernel_transform, output_transform = (
        np.array(matrix_rows, np.float32) for matrix_rows in zip(*rows, strict=True)
    )
    return [series_transform, kernel_transform, output_transform.T]
