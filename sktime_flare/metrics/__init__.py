"""Skill scores, their scorers, and confidence intervals from a bootstrap over regions."""

from sktime_flare.metrics._scores import hss_score, hss_scorer, tss_score, tss_scorer
from sktime_flare.metrics._skill_report import brier_skill_score, skill_report

__all__ = [
    "brier_skill_score",
    "hss_score",
    "hss_scorer",
    "skill_report",
    "tss_score",
    "tss_scorer",
]
