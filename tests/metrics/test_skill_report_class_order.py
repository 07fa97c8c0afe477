"""How `skill_report` orders more than two classes and their probability columns."""

import numpy as np
import pandas as pd
import pytest

from sktime_flare.metrics import skill_report


def test_skill_report_requires_classes_when_order_is_unknown():
    y = ["low", "mid", "top"]
    with pytest.raises(ValueError, match="no known order"):
        skill_report(y, y)
    pod = skill_report(y, ["low", "top", "mid"], classes=y)["value"].xs("pod", level="score")
    assert pod.to_dict() == {"mid+": 1, "top+": 0}


def test_skill_report_matches_probability_columns_by_name_and_raises_without_names():
    classes = ["FQ", "C", "M"]
    probabilities = pd.DataFrame(np.eye(3), columns=classes)
    assert skill_report(classes, classes, probabilities)["value"]["C+", "brier_skill"] == 1
    with pytest.raises(ValueError, match="Name them"):
        skill_report(classes, classes, probabilities.to_numpy(), classes=classes)
