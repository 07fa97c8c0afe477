import pytest

from sktime_flare.cli._messages import substitute_option_names
from sktime_flare.cli._parser import make_parser

OPTIONS = make_parser().parse_args(["train", "--out", "model"])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Pass `flares_from` or `flares_until`.", "Pass --flares-from or --flares-until."),
        ("lead='9h' is too long.", "--lead='9h' is too long."),
        ("n_folds must be an integer, got -1.", "--folds must be an integer, got -1."),
        ("SVMClassifier's threshold must be a number.", "--threshold must be a number."),
    ],
)
def test_parameters_become_options(message, expected):
    assert substitute_option_names(message, OPTIONS) == expected


@pytest.mark.parametrize(
    "message",
    [
        "`batch_size` has no option.",
        "The file data/harp_to_noaa.txt has no window.",
        "http://localhost/info?window=1&lead=2 failed.",
        "--lead=2h is an option already.",
    ],
)
def test_other_text_is_unchanged(message):
    assert substitute_option_names(message, OPTIONS) == message
