import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from sktime_flare.forecasting import Explanation, plot_explanation, plot_timeline
from tests.forecasting.inputs import MAJOR_FLARES


def test_timeline_shows_region_probability_flares_and_alarm_level(
    calibrated_forecaster, regional_hindcast
):
    noaa = MAJOR_FLARES["noaa_active_region"].iloc[-1]
    ax = plot_timeline(regional_hindcast, noaa, ax=Figure().subplots())
    probability_line, alarm_line = ax.lines
    forecasts = regional_hindcast.regions[regional_hindcast.regions["region"] == noaa - 11000]
    np.testing.assert_array_equal(probability_line.get_ydata(), forecasts["probability"])
    assert alarm_line.get_ydata()[0] == calibrated_forecaster.alarm_level
    flare_markers = ax.figure.axes[1].lines[0]
    assert len(flare_markers.get_xdata()) == (MAJOR_FLARES["noaa_active_region"] == noaa).sum()


def test_timeline_rejects_unknown_region(regional_hindcast):
    with pytest.raises(ValueError, match="no forecast for NOAA 12192"):
        plot_timeline(regional_hindcast, 12192)


def test_plot_explanation_rejects_unknown_dimension():
    explanation = Explanation(pd.Series([0.1]), pd.Series([0.1]), probability=0.2, baseline=0.1)
    with pytest.raises(ValueError, match="by must be 'channels' or 'hours', got 'steps'"):
        plot_explanation(explanation, "steps")
