"""Two simulated years with a complete flare list, as the reference for incomplete lists."""

import numpy as np
import pandas as pd

from sktime_flare.datasets import load_sharp
from tests.datasets.builders import DAY, HOUR, make_flares, make_keywords

FIRST_DAY = pd.Timestamp("2013-01-01")


def simulate_tables(n_days=730, flares_per_day=5):
    """Return hourly keywords of one region per five days, and power-law flares from C1.0."""
    rng = np.random.default_rng(0)
    keywords = pd.concat(
        make_keywords(index + 1, 120, str(12000 + index), FIRST_DAY + 5 * index * DAY, HOUR)
        for index in range(n_days // 5)
    )
    days = np.sort(rng.uniform(-5, n_days + 5, round(flares_per_day * n_days)))
    classes = []
    for flux in 1 / rng.uniform(0.002, 1, len(days)):
        exponent = int(np.log10(flux))
        classes.append(f"{'CMX'[exponent]}{np.floor(10 * flux / 10**exponent) / 10}")
    peaks = (FIRST_DAY + pd.to_timedelta(days, "D")).round("min")
    return keywords, make_flares(*zip(classes, peaks, 12000 + days // 5, strict=True))


KEYWORDS, FLARES = simulate_tables()
PEAKS = FLARES["peak_time"]
MAJOR_FLARES = FLARES[~FLARES["goes_class"].str.startswith("C")]
FLUX = FLARES["goes_class"].str[1:].astype(float) * FLARES["goes_class"].str[0].map(
    {"C": 1, "M": 10, "X": 100}
)
# As in DONKI: all M and X flares, and about one C flare for every four of them.
SPARSE_C_FLARES = FLARES[(FLUX >= 10) | (FLARES.index % 40 == 0)]


def load_dataset(flares, keywords=KEYWORDS, **options):
    return load_sharp(keywords, flares, channels=["USFLUX"], **options)


def get_labels(data):
    return pd.Series(data.y, data.meta["end"])


EXPECTED_LABELS = get_labels(load_dataset(FLARES))


def assert_labels_correct_and_drops_counted(data):
    actual = get_labels(data)
    pd.testing.assert_series_equal(actual, EXPECTED_LABELS[actual.index])
    counts = [note.split()[1] for note in data.notes if note.startswith("Dropped")]
    n_dropped = sum(int(count.replace(",", "")) for count in counts)
    assert n_dropped == len(EXPECTED_LABELS) - len(actual)
