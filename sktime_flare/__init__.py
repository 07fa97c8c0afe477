"""Solar flare forecasting with scikit-learn and sktime estimators."""

__version__ = "0.3.0"
