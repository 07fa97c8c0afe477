"""Small keyword tables and flare lists shared by several test modules."""

import numpy as np
import pandas as pd

from sktime_flare.datasets import load_sharp, make_disc_flares

SWPC_REPORT = """:Product: 202604{day}events.txt
:Created: 2026 Apr 25 0357 UT
:Date: 2026 04 {day}
#Event    Begin    Max       End  Obs  Q  Type  Loc/Frq   Particulars       Reg#

1000 +    B0100  U0110     A0120  G18  5   XRA  1-8A      M2.5    1.0E-02   4500
1000       0101   0111      0121  HOL  3   FLA  N11E28    SF                4500
1010       1200   ////      1230  G18  5   XRA  1-8A      C1.0    1.0E-03
1020 +     2350   0005      0020  G19  5   XRA  1-8A      X1.1    2.0E-01   4501
"""
START = pd.Timestamp("2014-07-01")
STEP = pd.Timedelta("12min")
HOUR = pd.Timedelta("1h")
DAY = pd.Timedelta("1D")
TODAY = pd.Timestamp.now("UTC").tz_localize(None).floor("h")
FULL_COVERAGE = {"flares_from": "2000-01-01", "flares_until": "2030-01-01"}


def make_keywords(harp=1, n_rows=60, noaa="12001", start=START, step=STEP):
    times = start + step * np.arange(n_rows)
    return pd.DataFrame(
        {"HARPNUM": harp, "T_REC": times, "NOAA_ARS": noaa, "USFLUX": np.arange(n_rows) * 1.0}
    )


def make_flares(*rows):
    """Return a flare list from rows of (class, peak time, NOAA number).

    Each flare starts 10 minutes before its peak and ends 30 minutes after it.
    """
    table = pd.DataFrame(rows, columns=["goes_class", "peak_time", "noaa_active_region"])
    return table.assign(
        start_time=table["peak_time"] - HOUR / 6, end_time=table["peak_time"] + HOUR / 2
    )


def load_windows(keywords, flares=None, **options):
    """Call ``load_sharp`` with one channel, and a flare list that is declared complete."""
    if flares is None:
        flares = make_flares(("B1.0", START, 0))
    return load_sharp(keywords, flares, **{"channels": ["USFLUX"], **FULL_COVERAGE} | options)


def shift_to_today(flares):
    """Shift the flares to end at ``TODAY``, and drop those that could be merged as duplicates."""
    shift = TODAY - flares["end_time"].max()
    times = {name: flares[name] + shift for name in ("start_time", "peak_time", "end_time")}
    flares = flares.assign(**times, noaa_active_region=14001)
    return flares[flares["peak_time"].diff() > pd.Timedelta("3min")]


RECENT_FLARES = shift_to_today(make_disc_flares(1, random_state=0))
