"""The module against the real program. cmd/mien/python_test.go runs these, in a folder of inputs that it makes."""

import gc
import html
import os
import re
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from threading import Event
from unittest import mock

import mien
import pyarrow
from mien._flags import arguments

# clip.mkv has so many frames of RGB, at 10 a second. clip.rgb has their bytes, and photo.png is the first.
FRAMES, HEIGHT, WIDTH = 6, 360, 640
CAMERA = os.environ["CAMERA"]


def frames() -> list[memoryview]:
    size = HEIGHT * WIDTH * 3
    pixels = memoryview(Path("clip.rgb").read_bytes())
    return [pixels[start : start + size].cast("B", [HEIGHT, WIDTH, 3]) for start in range(0, len(pixels), size)]


def values(table: pyarrow.Table) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = table.drop_columns(["run", "stream"]).to_pylist()
    return rows


def children(parent: int) -> list[int]:
    return [int(stat.parent.name) for stat in Path("/proc").glob("[0-9]*/stat") if status(stat)[1] == str(parent)]


def status(stat: Path) -> list[str]:
    """Return a process's state and its parent. One that is gone counts as a zombie."""
    try:
        return stat.read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["Z", ""]


class Test(unittest.TestCase):
    from_file: mien.Results
    shown: str

    @classmethod
    def setUpClass(cls) -> None:
        with mock.patch.dict(sys.modules, ipykernel=mock.Mock()), redirect_stdout(StringIO()) as screen:
            cls.from_file = mien.run(Path("clip.mkv"))
        cls.shown = screen.getvalue()

    def tearDown(self) -> None:
        self.assertEqual(children(os.getpid()), [])

    def test_flags(self) -> None:
        words = arguments(
            {
                "min_face": 30,
                "gaze": True,
                "resume": False,
                "fps": None,
                "model": Path("-a b.onnx"),
                "duration": timedelta(days=1, milliseconds=5),
                "from_": datetime(2030, 1, 2, tzinfo=UTC),
                "descriptors": ["hog", "lbp"],
            }
        )
        want = "--min-face=30|--gaze=true|--resume=false|--model=-a b.onnx|--duration=86400.005000s"
        self.assertEqual(
            "|".join(words), want + "|--from=2030-01-02T00:00:00+00:00|--descriptors=hog|--descriptors=lbp"
        )

    def test_every_table_is_an_attribute(self) -> None:
        for name in os.environ["TABLES"].split():
            self.assertEqual(getattr(self.from_file, name).schema.metadata[b"mien.table"].decode(), name)
        self.assertEqual(self.from_file.faces["frame"].to_pylist(), list(range(FRAMES)))
        self.assertIn(b"expression", self.from_file.faces.schema.metadata[b"mien.models"])

    def test_a_notebook_sees_progress_and_the_report(self) -> None:
        percents = [int(percent) for percent in re.findall(r"\ranalysing \S+ +(\d+)%", self.shown)]
        self.assertEqual(percents, sorted(set(percents)))
        self.assertLess(percents[0], percents[-1])
        self.assertEqual(percents[-1], 100)

        self.from_file.report("page.html")
        [page] = re.findall(r'srcdoc="([^"]*)"></iframe>$', self.from_file._repr_html_())
        self.assertIn("clip.mkv", page)
        self.assertEqual(html.unescape(page)[-2000:], Path("page.html").read_text()[-2000:])

    def test_an_older_folder_of_each_format_has_todays_columns(self) -> None:
        kinds = ["arrow", "parquet", "csv", "jsonl"]
        tables = [mien.Results(Path(os.environ["FORMAT_1"], kind)).faces for kind in kinds]
        for table in tables:
            table.validate(full=True)
            self.assertEqual(table.schema, self.from_file.faces.schema)
            self.assertEqual(table["zone"].to_pylist(), [None] * 9)
            self.assertEqual(values(table), values(tables[0]))

    def test_summary(self) -> None:
        [row] = self.from_file.summarize().to_pylist()
        self.assertEqual(row["stream"], "clip.mkv")
        self.assertGreater(row["usable"], 0.5)

    def test_a_clip_of_pixels_gives_the_rows_of_its_file(self) -> None:
        batches = mien.stream(mien.Clip(iter(frames()), rate=10))
        self.assertEqual(values(pyarrow.Table.from_batches(batches)), values(self.from_file.faces))

    def test_photos_are_streams_of_their_own(self) -> None:
        first = frames()[0]
        grey = memoryview(first.tobytes()[1::3]).cast("B", [HEIGHT, WIDTH])
        with_alpha = bytearray(b"\xff") * (HEIGHT * WIDTH * 4)
        for channel in range(3):
            with_alpha[channel::4] = first.tobytes()[channel::3]
        results = mien.run([first, grey, memoryview(with_alpha).cast("B", [HEIGHT, WIDTH, 4])])
        faces = results.faces.sort_by("stream")
        self.assertEqual(faces["stream"].to_pylist(), ["photo-0", "photo-1", "photo-2"])
        self.assertEqual(values(faces)[0], values(self.from_file.faces)[0])
        for x in faces["x"].to_pylist():
            self.assertAlmostEqual(x, faces["x"][0].as_py(), delta=5)

        scratch = results.folder.parent
        del results
        gc.collect()
        self.assertFalse(scratch.exists())

    def test_a_bad_file_is_an_error_that_keeps_the_rest(self) -> None:
        Path("-folder").mkdir()
        Path("-folder/empty.mp4").touch()
        Path("photo.png").copy_into("-folder")
        with self.assertRaises(mien.RunError) as caught:
            mien.run("-folder", format="csv")
        self.assertEqual(str(caught.exception), "-folder/empty.mp4: the file is empty")
        faces = caught.exception.results.faces
        self.assertEqual(faces["stream"].to_pylist(), ["-folder/photo.png"])
        self.assertEqual(faces.schema, self.from_file.faces.schema)

    def test_wrong_calls(self) -> None:
        first = frames()[0]
        calls: dict[str, Callable[[], object]] = {
            "^unknown flag: --fsp$": lambda: mien.run("clip.mkv", fsp=10),
            "^unknown flag: --fsq$": lambda: next(mien.stream("clip.mkv", fsq=10)),
            "nowhere: no such file": lambda: mien.open("nowhere"),
            'no table "face"': lambda: self.from_file.table("face"),
            "must be uint8": lambda: mien.run(memoryview(bytes(64)).cast("f", [4, 4])),
            r"this is \(2, 2, 2, 3\)": lambda: mien.run(memoryview(bytes(24)).cast("B", [2, 2, 2, 3])),
            "no mix": lambda: mien.run(first, "clip.mkv"),
            "rate must be": lambda: mien.Clip([first], rate=float("nan")),
        }
        for message, call in calls.items():
            with self.subTest(message), self.assertRaisesRegex(mien.UsageError, message):
                call()

    def test_a_generators_error_reaches_the_caller(self) -> None:
        def failing() -> Iterator[memoryview]:
            yield frames()[0]
            raise OSError("unplugged")

        with self.assertRaisesRegex(OSError, "unplugged"):
            mien.run(mien.Clip(failing(), rate=10))

    def test_leaving_a_stream_stops_a_clip_that_has_stalled(self) -> None:
        resume = Event()
        self.addCleanup(resume.set)

        def stalling() -> Iterator[memoryview]:
            yield from frames() * 2
            resume.wait()

        for batch in mien.stream(mien.Clip(stalling(), rate=10), table="frames"):
            self.assertEqual(batch["width"][0].as_py(), WIDTH)
            break

    def watching(self, folder: str) -> tuple[subprocess.Popen[str], int]:
        """Start a script that stores a camera's rows, and return it and its program once it has some."""
        code = f"import mien; mien.run({CAMERA!r}, output={folder!r})"
        script = subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True, process_group=0)
        self.addCleanup(script.kill)
        while sum(journal.stat().st_size for journal in Path(folder).glob(".mien/journal-*")) < 2000:
            self.assertIsNone(script.poll())
            time.sleep(0.02)
        [program] = children(script.pid)
        return script, program

    def test_ctrl_c_leaves_whole_files_and_no_process(self) -> None:
        script, program = self.watching("interrupted")
        os.killpg(script.pid, signal.SIGINT)
        self.assertIn("KeyboardInterrupt", script.communicate()[1])
        self.assertFalse(Path(f"/proc/{program}").exists())
        self.assertGreater(mien.open("interrupted").faces.num_rows, 0)

    def test_the_program_ends_when_python_is_killed(self) -> None:
        script, program = self.watching("orphaned")
        script.kill()
        script.communicate()
        while status(Path(f"/proc/{program}/stat"))[0] != "Z":
            time.sleep(0.02)
        self.assertGreater(mien.open("orphaned").faces.num_rows, 0)
