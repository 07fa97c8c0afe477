"""Forecast from the latest data, verify past forecasts, and explain an alarm."""

from sktime_flare.forecasting._explain import Explanation, explain
from sktime_flare.forecasting._forecast import Forecast
from sktime_flare.forecasting._forecast_set import ForecastSet, forecast_all
from sktime_flare.forecasting._forecaster import Forecaster
from sktime_flare.forecasting._hindcast import Hindcast
from sktime_flare.forecasting._plots import plot_explanation, plot_timeline

__all__ = [
    "Explanation",
    "Forecast",
    "ForecastSet",
    "Forecaster",
    "Hindcast",
    "explain",
    "forecast_all",
    "plot_explanation",
    "plot_timeline",
]
