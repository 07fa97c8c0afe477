"""Utilities for all reports: figures, HTML templates and the output directory."""
