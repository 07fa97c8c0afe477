"""Backups of the files that a report would overwrite."""

import pytest

from sktime_flare.benchmarking import compare, write_report
from sktime_flare.exceptions import StorageWarning


@pytest.mark.parametrize("filename", ["report.html", "models.png", "results.csv"])
def test_user_file_with_reserved_name_is_backed_up(filename, data, tmp_path):
    (tmp_path / filename).write_text("user content")
    with pytest.warns(StorageWarning, match="same names"):
        write_report(compare({}, data), tmp_path)
    assert next(tmp_path.glob(f"earlier/*/{filename}")).read_text() == "user content"
