"""Mien finds the faces in videos, photos and cameras, and gives what they show as Arrow tables.

This module only starts the `mien` program and reads what it writes. Keyword arguments are that
program's flags: `min_face=30` is `--min-face 30`, and `mien run --help` lists them all.
"""

from ._analysis import run, stream
from ._pixels import Clip
from ._process import Error, UsageError
from ._results import Results, RunError, open

__all__ = ["Clip", "Error", "Results", "RunError", "UsageError", "open", "run", "stream"]

for _public in (Clip, Error, Results, RunError, UsageError):
    _public.__module__ = __name__  # Tracebacks and help() then show the names that users write.
