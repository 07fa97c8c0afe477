"""The McIntosh and Hale classes of a sunspot group."""

import re

# The rank of each letter of a McIntosh class: the Zurich class, the penumbra of the largest spot,
# and the compactness. A higher rank flares more.
_MCINTOSH_RANKS = (
    {"A": 1, "B": 2, "H": 2, "C": 3, "D": 4, "E": 5, "F": 6},
    {"X": 1, "R": 2, "S": 3, "A": 4, "H": 4, "K": 5},
    {"X": 1, "O": 2, "I": 3, "C": 4},
)
_MCINTOSH_PATTERN = re.compile("".join(f"[{''.join(ranks)}]" for ranks in _MCINTOSH_RANKS))
_HALE_NAMES = {"A": "Alpha", "B": "Beta", "G": "Gamma", "D": "Delta"}
_HALE_SPELLINGS = re.compile(r"ALPHA|BETA|GAMMA|DELTA")
_GREEK_LETTERS = str.maketrans("ΑΒΓΔ", "ABGD")


def normalise_mcintosh(text: str) -> str | None:
    """Return a class like "Fkc", or None if ``text`` is not a McIntosh class."""
    return text.capitalize() if _MCINTOSH_PATTERN.fullmatch(text.upper()) else None


def normalise_hale(text: str) -> str | None:
    """Return "Beta-Gamma" for "BETA-GAMMA", "BG" or the Greek letters; None for other text."""
    letters = _HALE_SPELLINGS.sub(lambda name: name[0][0], text.upper().translate(_GREEK_LETTERS))
    letters = re.sub(r"[\s_/-]", "", letters)
    if not re.fullmatch("A|(?=[BGD])B?G?D?", letters):
        return None
    return "-".join(_HALE_NAMES[letter] for letter in letters)


def rank_mcintosh(mcintosh: str) -> list[float]:
    return [ranks[letter] for ranks, letter in zip(_MCINTOSH_RANKS, mcintosh.upper(), strict=True)]


def flag_hale_components(hale: str) -> list[float]:
    """Return whether a normalised class contains beta, gamma and delta."""
    return [name in hale for name in ("Beta", "Gamma", "Delta")]
