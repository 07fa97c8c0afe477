"""Write simulated windows in the file layout of the SWAN-SF release."""

import io
import tarfile

import numpy as np
import pandas as pd

from sktime_flare.datasets import make_flare_dataset
from sktime_flare.datasets._dataset import SWANSF_CHANNELS

SWANSF_DATA = make_flare_dataset(
    10, random_state=0, channels=[*SWANSF_CHANNELS, "TOTPOT"], stride="4h"
)
MISSING_VALUE_MARKERS = ["", "NaN", "NA"]


def make_instance_files(data=SWANSF_DATA):
    """Return the content of one instance file per window, by relative path, in random order."""
    files = {}
    for index in np.random.default_rng(0).permutation(len(data)):
        row = data.meta.iloc[index]
        times = pd.date_range(row["start"], row["end"], freq="12min")
        table = pd.DataFrame(data.X[index].T, times, data.channels)
        table = table.iloc[:, ::-1].assign(MFLARE_LABEL="None", IS_TMFI=np.arange(60) > 0)
        content = table.to_csv(
            sep="\t",
            index_label="Timestamp",
            na_rep=MISSING_VALUE_MARKERS[index % 3],
            lineterminator="\n",
        )
        label = "FQ" if row["flare_class"] == "FQ" else f"{row['flare_class']}@{index}:Primary"
        period = f"s{row['start'].isoformat()}_e{row['end'].isoformat()}"
        directory = f"partition{row['partition']}/{'FL' if data.y[index] else 'NF'}"
        files[f"{directory}/{label}_ar{row['region']}_{period}.csv"] = content.encode()
    return files


def pack_archive(files, tar_format=tarfile.PAX_FORMAT):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", format=tar_format, compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def write_instance_files(files, directory):
    for relative_path, content in files.items():
        path = directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return directory
