"""One call of the program, which never outlives its caller."""

import os
import signal
import socket
import subprocess
from collections.abc import Buffer, Iterable, Sequence
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from threading import Thread
from typing import Self, cast

from ._messages import Messages

_WRONG_CALL = 2
# A program that is told to stop has so many seconds to finish its files.
_PATIENCE = 60


class Error(Exception):
    """Mien could not do the work. The message is the program's own."""


class UsageError(Error, ValueError):
    """The call was wrong."""


def program() -> str:
    """Return the path of the program: the one in the wheel, unless MIEN_PROGRAM names another."""
    return os.path.abspath(os.environ.get("MIEN_PROGRAM") or Path(__file__).parent / "bundle/bin/mien")


class Process:
    """A running program, which is stopped on leaving its `with` block. `feed` is its standard input."""

    def __init__(
        self, arguments: Sequence[str], progress: bool = True, feed: Iterable[Buffer] = (), folder: str | None = None
    ) -> None:
        self._messages = Messages(progress)
        self._feed_error: BaseException | None = None
        # Unlike a pipe, a socket can be shut while another thread writes to it.
        self._input, theirs = socket.socketpair()
        self._input.settimeout(None)
        theirs.settimeout(None)
        with theirs:
            self._child = subprocess.Popen(
                [program(), *arguments],
                cwd=folder,
                env=os.environ | {"MIEN_MESSAGES": "json"},
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                # Ctrl-C then reaches only Python. With our own signal it would make two, and the second kills.
                start_new_session=True,
            )
        self.output = cast(BufferedReader, self._child.stdout)
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()
        Thread(target=self._feed, args=[feed], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._child.terminate()
            self._end_input()
            self.output.close()
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_PATIENCE)
        finally:  # A second Ctrl-C also comes here.
            self._child.kill()
            self._child.wait()
            self._listener.join()
            self._input.close()

    def finish(self) -> bytes:
        """Wait for the program's end, and return the rest of its output, or raise its fault."""
        output = self.output.read()
        status = self._child.wait()
        self._listener.join()
        if self._feed_error:
            raise self._feed_error
        if status == 0:
            return output
        messages = self._messages
        if status < 0:
            lines = [f"the program was ended by a signal ({signal.strsignal(-status)})", *messages.other]
        else:  # Of frames that failed, only a run's summary tells.
            lines = messages.faults or messages.other or [output.decode(errors="replace")]
        raise (UsageError if status == _WRONG_CALL else Error)("\n".join(lines)) from None

    def _listen(self) -> None:
        with cast(BufferedReader, self._child.stderr) as lines:
            self._messages.read(lines)

    def _feed(self, feed: Iterable[Buffer]) -> None:
        try:
            for chunk in feed:
                try:
                    self._input.sendall(chunk, socket.MSG_NOSIGNAL)
                except OSError:  # The program has ended, and its status says why.
                    return
        except BaseException as error:
            self._feed_error = error
            self._child.terminate()
        self._end_input()

    def _end_input(self) -> None:
        with suppress(OSError):  # It has ended already.
            self._input.shutdown(socket.SHUT_WR)


def call(*arguments: str) -> bytes:
    """Run the program to its end, and return its output."""
    with Process(arguments) as process:
        return process.finish()
