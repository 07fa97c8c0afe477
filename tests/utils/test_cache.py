"""Compiled code is cached outside the installed package."""

import os

import pytest

from tests.support import ROOT, run_python

CODE = """
import numba, numpy as np
from sktime_flare.preprocessing import GapFiller
assert GapFiller().fit_transform(np.array([[[1, np.nan, 3]]])).sum() == 6
assert not numba.config.CACHE_DIR
"""


@pytest.mark.parametrize("is_writable", [True, False])
def test_compiled_code_is_not_written_into_the_package(is_writable, tmp_path):
    if not is_writable:
        (tmp_path / "cache").write_text("a file, in which not even root can create a directory")
    environment = os.environ | {
        "SKTIME_FLARE_CACHE": str(tmp_path / "cache"),
        "NUMBA_CACHE_DIR": "",
    }
    before = set(ROOT.glob("sktime_flare/**/*.nbi"))
    run_python(CODE, cwd=ROOT, env=environment)
    assert set(ROOT.glob("sktime_flare/**/*.nbi")) == before
    assert any(tmp_path.rglob("*.nbi")) == is_writable
