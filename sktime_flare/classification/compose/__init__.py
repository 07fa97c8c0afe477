"""Meta-classifiers that fit another classifier on a resampled training set."""
