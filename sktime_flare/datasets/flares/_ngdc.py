"""Read NGDC's yearly ``goes-xrs-report``, which has fixed-width columns."""

import re
from collections.abc import Iterable

import pandas as pd

_ROW_PATTERN = re.compile(r"\d{11}")


def is_ngdc_report(prefix: str) -> bool:
    return bool(re.match(r"\s*31\d{9}  \d{4} ", prefix))


def read_ngdc_report(lines: Iterable[str]) -> pd.DataFrame:
    return pd.DataFrame(
        [_parse_row(line) for line in lines if _ROW_PATTERN.match(line)],
        columns=["date", "start", "end", "peak", "class", "region"],
    )


def _parse_row(line: str) -> tuple[str, ...]:
    century = "19" if line[5] >= "7" else "20"
    date = f"{century}{line[5:7]}-{line[7:9]}-{line[9:11]}"
    tenths = line[60:63].strip()  # "C 21" is C2.1
    magnitude = f"{int(tenths) / 10:.1f}" if tenths.isdecimal() else ""
    return date, line[13:17], line[18:22], line[23:27], line[59:60] + magnitude, line[80:85]
