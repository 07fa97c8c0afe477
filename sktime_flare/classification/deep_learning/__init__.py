"""Neural network classifiers: a base class, and one module for each architecture."""
