"""Pair reference forecasts for NOAA regions with a hindcast's regions."""

import numpy as np
import pandas as pd

from sktime_flare.datasets import WindowRule, sunspots
from sktime_flare.datasets.flares import FlareCatalog


def match_regions(
    references: pd.DataFrame, regions: pd.DataFrame, rule: WindowRule, tolerance: np.timedelta64
) -> pd.DataFrame:
    """Return the nearest reference for each row of ``regions`` that has one, with its ``offset``.

    A period that the model forecasts repeatedly is paired with its first forecast. A HARP with
    several NOAA numbers is paired with the probability of a flare in any, taken as independent.
    """
    rows = regions.dropna(subset="probability").drop_duplicates(["region", "end"])
    rows = pd.DataFrame({"model_start": rows["end"] + rule.lead, "model_noaa": rows["noaa"]})
    # A reference can name all numbers of a HARP, or one of them.
    keys = pd.concat([rows["model_noaa"], rows["model_noaa"].str.split().explode().dropna()])
    candidates = rows.join(keys.astype("str").rename("noaa")).reset_index(names="row")
    matches = pd.merge_asof(
        references.astype({"valid_from": "datetime64[s]", "noaa": "str"}),
        candidates.astype({"model_start": "datetime64[s]"}).sort_values("model_start"),
        left_on="valid_from",
        right_on="model_start",
        by="noaa",
        direction="nearest",
        tolerance=pd.Timedelta(tolerance),
    ).dropna(subset="row")
    matches["offset"] = abs(matches["valid_from"] - matches["model_start"])
    matches = matches.sort_values("offset", kind="stable").drop_duplicates(["row", "noaa"])
    is_complete = matches["noaa"] == matches["model_noaa"]
    matches = matches[is_complete | ~matches["row"].isin(matches["row"][is_complete])]

    row_indices = matches["row"].to_numpy(int)
    combined = matches.groupby(row_indices).first()
    combined["probability"] = 1 - (1 - matches["probability"]).groupby(row_indices).prod()
    combined["noaa"] = (matches["noaa"] + " ").groupby(row_indices).sum().str.strip()
    return combined


def compute_reference_outcomes(
    references: pd.DataFrame, catalog: FlareCatalog, rule: WindowRule
) -> pd.Series:
    """Return whether a flare followed in any of each reference's regions, within its period."""
    numbers = references["noaa"].str.split().explode().astype(int)
    ends = references["valid_from"][numbers.index].to_numpy("datetime64[s]") - rule.lead
    observed = sunspots.compute_outcomes(catalog, ends, numbers.to_numpy(), rule)["observed"]
    return observed.set_axis(numbers.index).groupby(level=0).max(skipna=False)
