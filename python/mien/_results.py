"""A folder of results."""

__lazy_modules__ = ["pyarrow"]  # The `mien` command starts without it.

import html
import os
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow

from ._flags import Flag, PathName, arguments
from ._process import Error, call


class Results:
    """The tables in a folder. Each attribute reads its table once, and a notebook shows the report."""

    def __init__(self, folder: PathName) -> None:
        self.folder = Path(folder).absolute()

    @cached_property
    def frames(self) -> pyarrow.Table:
        """A row for each analysed frame, with faces or none."""
        return self.table("frames")

    @cached_property
    def faces(self) -> pyarrow.Table:
        """A row for each face in each frame."""
        return self.table("faces")

    @cached_property
    def tracks(self) -> pyarrow.Table:
        """A row for each unbroken sight of a face."""
        return self.table("tracks")

    @cached_property
    def episodes(self) -> pyarrow.Table:
        """A row for each expression of a track, other than neutral."""
        return self.table("episodes")

    @cached_property
    def windows(self) -> pyarrow.Table:
        """A row for each window of time."""
        return self.table("windows")

    @cached_property
    def visits(self) -> pyarrow.Table:
        """A row for each stay of a person in view, and in each zone."""
        return self.table("visits")

    @cached_property
    def events(self) -> pyarrow.Table:
        """A row each time that a rule starts or stops holding."""
        return self.table("events")

    @cached_property
    def descriptors(self) -> pyarrow.Table:
        """A row for each face, if the run was given `descriptors`."""
        return self.table("descriptors")

    def table(self, name: str) -> pyarrow.Table:
        """Read a table as it is now. A column that an older part lacks is null."""
        return pyarrow.ipc.open_stream(self._call("export", table=name, format="arrow")).read_all()

    def summarize(self, **flags: Flag) -> pyarrow.Table:
        """Return the table of `mien summarize`, which takes these flags."""
        with TemporaryDirectory(prefix="mien-") as scratch:
            path = Path(scratch, "summary.arrow")
            self._call("summarize", output=path, **flags)
            return pyarrow.ipc.open_file(path.read_bytes()).read_all()

    def report(self, output: PathName, **flags: Flag) -> None:
        """Write the page of `mien report`, which takes these flags, to an HTML file."""
        self._call("report", output=output, **flags)

    def _call(self, command: str, /, **flags: Flag) -> bytes:
        return call(command, *arguments(flags), os.fspath(self.folder))

    def __repr__(self) -> str:
        return f"mien.open({os.fspath(self.folder)!r})"

    def _repr_html_(self) -> str:
        page = html.escape(self._call("report", output="-").decode())
        style = "width: 100%; height: 48rem; border: 0"
        return f'<iframe title="Mien report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


class RunError(Error):
    """A run did not finish all of its inputs. `results` has what it did analyse."""

    results: Results


def open(folder: PathName) -> Results:
    """Open a folder that Mien wrote, in any format and with any release."""
    results = Results(folder)
    _ = results.events  # A small table, so that a wrong folder fails here and not later.
    return results
