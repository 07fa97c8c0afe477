"""Relate a model's event to the classes and days that SWPC forecasts."""

from sktime_flare._utils.datetime_utils import DAY, HOUR
from sktime_flare.datasets._window_rule import WindowRule
from sktime_flare.datasets.flares._scale import C_FLUX, M_FLUX, X_FLUX, parse_flare_class

SWPC_ISSUE_TIME = 22 * HOUR
_LETTERS_BY_FLUX = {C_FLUX: "c", M_FLUX: "m", X_FLUX: "x"}


def find_swpc_letter(rule: WindowRule) -> str | None:
    """Return "c", "m" or "x", or None if SWPC does not forecast the rule's class and horizon."""
    if rule.horizon != DAY:
        return None
    return _LETTERS_BY_FLUX.get(parse_flare_class(rule.flare_threshold))


def get_swpc_day(rule: WindowRule) -> int:
    return 1 + round(rule.lead / DAY)


def is_swpc_disc_event(rule: WindowRule) -> bool:
    return find_swpc_letter(rule) in ("m", "x") and get_swpc_day(rule) <= 3


def is_swpc_region_event(rule: WindowRule) -> bool:
    return not rule.disc and find_swpc_letter(rule) is not None and get_swpc_day(rule) == 1


def check_swpc_disc_event(rule: WindowRule) -> None:
    if not is_swpc_disc_event(rule):
        raise ValueError(
            "SWPC forecasts M1.0 and X1.0 flares for each of the next three days, but the model "
            f"forecasts {rule.event}. Pass a table with the columns time and probability as "
            "`against`."
        )
