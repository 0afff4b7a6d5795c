"""The two ways to analyse inputs: into a folder, or as a stream of rows."""

__lazy_modules__ = ["pyarrow"]  # The `mien` command starts without it.

import os
import shutil
import weakref
from collections.abc import Buffer, Generator, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pyarrow

from ._flags import Flag, PathName, arguments
from ._pixels import Clip, matroska
from ._process import Error, Process, UsageError
from ._results import Results, RunError

type Input = PathName | Buffer | Clip

# The flags of `mien run` that may name a file.
_FILE_FLAGS = ("model", "certificate")


def run(*inputs: Input | Iterable[Input], output: PathName | None = None, **flags: Flag) -> Results:
    """Analyse files, folders, cameras' URLs, photos as arrays of RGB pixels, or a `Clip`.

    The tables go to the folder `output`. Without one, they go to a temporary folder, which lasts as long as
    the results do. `flags` are those of `mien run`. Ctrl-C finishes the frames in hand, and leaves whole files.
    """
    results = _temporary_results() if output is None else Results(output)
    try:
        with _start(inputs, {**flags, "output": results.folder}, progress=True) as process:
            process.finish()
    except UsageError:
        raise
    except Error as error:
        unfinished = RunError(*error.args)
        unfinished.results = results
        raise unfinished from None
    return results


def stream(*inputs: Input | Iterable[Input], table: str = "faces", **flags: Flag) -> Generator[pyarrow.RecordBatch]:
    """Yield the rows of one table as they come, and store none. Leaving the loop stops the analysis.

    The inputs and the flags are those of `run`.
    """
    with _start(inputs, {**flags, "output": "-", "table": table, "format": "arrow"}, progress=False) as process:
        try:
            yield from pyarrow.ipc.open_stream(process.output)
        except pyarrow.ArrowInvalid, OSError:
            process.finish()  # It knows why the rows broke off.
            raise
        process.finish()


def _temporary_results() -> Results:
    scratch = mkdtemp(prefix="mien-")
    results = Results(Path(scratch, "results"))
    weakref.finalize(results, shutil.rmtree, scratch, ignore_errors=True)
    return results


@contextmanager
def _start(given: Iterable[Input | Iterable[Input]], flags: Mapping[str, Flag], progress: bool) -> Iterator[Process]:
    """Start `mien run`. A clip goes to its standard input, and photos to files that last as long as the run."""
    inputs = list(_flattened(given))
    paths = [os.fspath(each) for each in inputs if isinstance(each, str | os.PathLike)]
    photos = [each for each in inputs if isinstance(each, Buffer)]
    if len(paths) == len(inputs):
        with Process(["run", *arguments(flags), "--", *paths], progress) as process:
            yield process
    elif len(photos) == len(inputs):
        with TemporaryDirectory(prefix="mien-") as folder:
            names = [_save(photo, Path(folder, f"photo-{index}")) for index, photo in enumerate(photos)]
            with Process(["run", *arguments(_from_anywhere(flags)), "--", *names], progress, folder=folder) as process:
                yield process
    elif len(inputs) == 1 and isinstance(clip := inputs[0], Clip):
        progress = progress and isinstance(clip.frames, Sized)
        with Process(["run", *arguments(flags), "--", "-"], progress, feed=matroska(clip)) as process:
            yield process
    else:
        raise UsageError("one call takes paths and URLs, or arrays of pixels, or one Clip, and no mix of these")


def _flattened(given: Iterable[Input | Iterable[Input]]) -> Iterator[Input]:
    for each in given:
        if isinstance(each, str | os.PathLike | Buffer | Clip):
            yield each
        elif isinstance(each, Iterable):
            yield from _flattened(each)
        else:
            kind = type(each).__name__
            raise TypeError(f"an input is a path, a URL, an array of pixels or a mien.Clip, and this is {kind}")


def _save(photo: Buffer, path: Path) -> str:
    """Write a photo's file, and return its name."""
    path.write_bytes(b"".join(matroska(Clip([photo], rate=1))))
    return path.name


def _from_anywhere(flags: Mapping[str, Flag]) -> dict[str, Flag]:
    """Return flags whose files a program in another folder still finds."""
    anywhere = dict(flags)
    for name in _FILE_FLAGS:
        path = flags.get(name)
        if isinstance(path, str | os.PathLike) and os.path.isfile(path):
            anywhere[name] = os.path.abspath(path)
    return anywhere
