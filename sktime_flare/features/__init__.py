"""Extract feature tables from windows, for any scikit-learn classifier."""

from sktime_flare.features._statistics import STATISTICS
from sktime_flare.features._summary import SummaryStatistics

__all__ = ["STATISTICS", "SummaryStatistics"]
