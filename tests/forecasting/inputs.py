"""Simulated keywords and flares that the forecasting tests share."""

import numpy as np
import pandas as pd

from sktime_flare.datasets import make_disc_flares, make_sharp_tables, make_sunspot_tables
from tests.datasets.builders import HOUR, STEP, make_flares

# The input of a single forecast.
ISSUE_TIME = pd.Timestamp("2026-04-22 12:00")
_TEMPLATE_ROWS = make_sharp_tables(5, random_state=2)[0].head(80)
CHANNEL_COLUMNS = _TEMPLATE_ROWS.columns[3:]


def make_region_rows(harp, noaa, row_count=60, age_hours=0, scale=1):
    times = ISSUE_TIME - age_hours * HOUR - STEP * np.arange(row_count)[::-1]
    rows = _TEMPLATE_ROWS.head(row_count).assign(HARPNUM=harp, NOAA_ARS=noaa, T_REC=times)
    return rows.assign(**{name: rows[name] * scale for name in CHANNEL_COLUMNS})


KEYWORDS = pd.concat(
    [
        make_region_rows(1, "14001", scale=30),
        make_region_rows(2, "14001,14002"),
        make_region_rows(3, "MISSING", age_hours=1),
        make_region_rows(4, "14004", row_count=47),
        make_region_rows(5, "14005", age_hours=9),
    ]
)
FLARES = make_flares(
    ("B1.0", ISSUE_TIME - 200 * HOUR, 0),
    ("M3.0", ISSUE_TIME - 5 * HOUR, 14001),
    ("C1.0", ISSUE_TIME + HOUR, 14001),
)

# The input of hindcasts.
ARCHIVE_COVERAGE = {"flares_from": "2010-01-01", "flares_until": "2016-01-01"}
ARCHIVE_KEYWORDS, REGION_FLARES = make_sharp_tables(150, random_state=0)
MAJOR_FLARES = REGION_FLARES[REGION_FLARES["goes_class"].str[0].isin(["M", "X"])]
# Each major flare is followed by one from a region without keywords, as at the limb.
LIMB_FLARES = MAJOR_FLARES.assign(
    **{name: MAJOR_FLARES[name] + 30 * HOUR for name in ("start_time", "peak_time", "end_time")},
    noaa_active_region=19999,
)
ARCHIVE_FLARES = pd.concat([REGION_FLARES, LIMB_FLARES], ignore_index=True)
DISC_FLARES = make_disc_flares(4, random_state=0)


SUNSPOT_REPORTS, SUNSPOT_FLARES = make_sunspot_tables(2, random_state=0)
SUNSPOT_INPUTS = {"sunspots": SUNSPOT_REPORTS, "flares": SUNSPOT_FLARES}
