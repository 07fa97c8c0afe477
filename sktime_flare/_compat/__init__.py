"""Compatibility with scikit-learn, sktime and aeon, including every use of their private APIs."""
