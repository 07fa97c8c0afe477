"""The statistics of ``make_flare_dataset``."""

import numpy as np
import pytest

from sktime_flare.datasets import make_disc_flares, make_flare_dataset, make_sharp_tables


@pytest.mark.parametrize("seed", range(5))
def test_simulated_dataset_has_realistic_statistics(seed):
    data = make_flare_dataset(random_state=seed)
    assert 0.02 <= data.y.mean() <= 0.03
    n_positives_by_partition = data.meta.assign(y=data.y).groupby("partition")["y"].sum()
    assert (n_positives_by_partition > 0).tolist() == [True] * 5
    assert 0.005 < np.isnan(data.X).mean() < 0.1
    assert 1e21 < np.nanmedian(data.X[:, 0]) < 1e23
    np.testing.assert_array_equal(data.X[0, :, 5:], data.X[1, :, :-5])
    assert "simulated" in repr(data)


@pytest.mark.parametrize(
    ("simulate", "name"),
    [
        (make_flare_dataset, "n_regions"),
        (make_sharp_tables, "n_regions"),
        (make_disc_flares, "n_years"),
    ],
)
def test_simulator_rejects_excessive_size(simulate, name):
    with pytest.raises(ValueError, match=f"{name} must be .* at most .*, got 100000000"):
        simulate(10**8)
