"""Utilities that know nothing of estimators: file I/O, times, threads and the cache."""
