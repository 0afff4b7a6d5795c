"""Keyword arguments as the program's flags."""

import os
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

type PathName = str | os.PathLike[str]
type Value = PathName | bool | int | float | timedelta | date
type Flag = Value | Sequence[Value] | None


def arguments(flags: Mapping[str, Flag]) -> list[str]:
    """Give `min_face=30` as `--min-face=30`, and `from_` as `--from`. A list repeats its flag, and None omits it."""
    words: list[str] = []
    for keyword, given in flags.items():
        if given is None:
            continue
        name = keyword.removesuffix("_").replace("_", "-")
        values = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        words.extend(f"--{name}={_text(value)}" for value in values)
    return words


def _text(value: Value) -> str:
    match value:
        case bool():
            return str(value).lower()
        case timedelta():
            return f"{value.total_seconds():f}s"
        case date():
            return value.isoformat()
        case os.PathLike():
            return os.fspath(value)
    return str(value)
