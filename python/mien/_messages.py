"""What the program says on standard error: its progress, its log and its faults."""

import json
import logging
import sys
from collections.abc import Iterable
from typing import TextIO

_BAR_WIDTH = 30

log = logging.getLogger("mien")


class Messages:
    """Shows the progress, passes the log on to `logging`, and keeps the rest for an exception."""

    def __init__(self, progress: bool) -> None:
        self.faults: list[str] = []
        self.other: list[str] = []
        self._screen = _screen() if progress else None
        self._drawn = 0

    def read(self, lines: Iterable[bytes]) -> None:
        """Handle each line as it comes, until the program ends."""
        for line in lines:
            self._handle(line.decode(errors="replace").rstrip())
        self._clear()

    def _handle(self, line: str) -> None:
        try:
            record = json.loads(line)
        except ValueError:
            record = None
        match record:
            case {"msg": task, "percent": int(percent)}:
                self._draw(f"{task} {'█' * (percent * _BAR_WIDTH // 100):░<{_BAR_WIDTH}} {percent:3}%")
            case {"msg": cause, "fault": True}:
                self.faults.append(cause)
            case {"msg": text, "level": level, "time": _, **details}:
                pairs = (f"{key}={value!r}" for key, value in details.items())
                self._log(logging.getLevelNamesMapping()[level], " ".join([text, *pairs]))
            case _ if line.startswith("mien: "):
                self._log(logging.WARNING, line.removeprefix("mien: "))
            case _:
                self.other.append(line)

    def _log(self, level: int, text: str) -> None:
        if log.isEnabledFor(level):
            self._clear()
            log.log(level, text)

    def _draw(self, bar: str) -> None:
        if self._screen:
            print("\r" + bar, end="", file=self._screen, flush=True)
            self._drawn = len(bar)

    def _clear(self) -> None:
        if self._drawn:
            print("\r" + " " * self._drawn, end="\r", file=self._screen, flush=True)
            self._drawn = 0


def _screen() -> TextIO | None:
    """Return where a person would see a bar, if anywhere."""
    if "ipykernel" in sys.modules:
        return sys.stdout  # A notebook paints standard error red.
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None
