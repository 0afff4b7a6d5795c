"""Times Mien and its peers in turn on the same inputs, and prints Markdown tables. make peers runs it.

Usage: python compare.py [clips] [other-clips] [pairs] [slow] [photos] [CLIP]...

The named parts need the data sets in MIEN_DATA. A clip of your own does not; without them, yunet is left out.
Mien's time is its whole process; a peer's is its loop over the frames alone, except for one photo.
The peer to beat is the fastest that finds at least 70% as many faces as yunet.
"""

import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ["MIEN_DATA"])
RIVALS = ["mediapipe", "yunet"] if DATA.is_dir() else ["mediapipe"]
ROUNDS, FRAMES = 3, 1000
CLIPS = ["expressions-360p.mp4", "one-face-720p.mp4", "three-faces-720p.mp4", "five-faces-720p.mp4"]


@dataclass
class Result:
    rate: float
    faces: int


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout


def loop(clip: Path, folder: Path) -> Path:
    """Repeats a clip to 1,000 frames or more."""
    count = "-select_streams v -count_packets -show_entries stream=nb_read_packets -of default=nw=1:nk=1"
    repeats = math.ceil(FRAMES / int(output("ffprobe", *count.split(), clip))) - 1
    output("ffmpeg", "-y", "-stream_loop", str(repeats), "-i", clip, "-an", "-c", "copy", folder / clip.name)
    return folder / clip.name


def peer(name: str, clip: Path) -> Result:
    python = ROOT / ".deps" / ("slow-peers" if name in ("deepface", "fer") else "peers") / "bin" / "python"
    result = json.loads(output(python, Path(__file__).with_name("peer.py"), name, clip).splitlines()[-1])
    return Result(result["frames"] / result["seconds"], result["faces"])


def side_by_side(name: str, clips: list[Path]) -> Result:
    with ThreadPoolExecutor(len(clips)) as pool:
        results = list(pool.map(partial(peer, name), clips))
    return Result(sum(r.rate for r in results), sum(r.faces for r in results))


def mien(*inputs: Path) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        summary = output(ROOT / "bin" / "mien", "run", *inputs, "-o", folder)
        seconds = time.perf_counter() - start
    counts = dict(re.findall(r"^(frames|faces) +(\d+)$", summary, re.MULTILINE))
    return Result(int(counts["frames"]) / seconds, int(counts["faces"]))


def best(runs: dict[str, Callable[[], Result]]) -> dict[str, Result]:
    rounds = [{name: run() for name, run in runs.items()} for _ in range(ROUNDS)]
    return {name: max((results[name] for results in rounds), key=lambda r: r.rate) for name in runs}


def row(*cells: str | Result) -> None:
    texts = (f"{c.rate:.{0 if c.rate > 20 else 1}f} ({c.faces})" if isinstance(c, Result) else c for c in cells)
    print("|", " | ".join(texts), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def race(clips: list[Path]) -> None:
    header("clip", "decoding to BGR", "mediapipe", "yunet", "Mien", "ratio")
    ratios = []
    for clip in clips:
        peers = {name: partial(peer, name, clip) for name in ("decode", *RIVALS)}
        got = best({"mien": partial(mien, clip), **peers})
        rivals = [name for name in RIVALS if got[name].faces >= 0.7 * got[RIVALS[-1]].faces]
        rival = max(rivals, key=lambda name: got[name].rate)
        ratios.append(got["mien"].rate / got[rival].rate)
        ratio = f"{ratios[-1]:.2f}× {rival}"
        row(clip.name, f"{got['decode'].rate:.0f}", got["mediapipe"], got.get("yunet", ""), got["mien"], ratio)
    row("geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios):.2f}×")


def clips(folder: Path) -> None:
    race([loop(DATA / "videos" / name, folder) for name in CLIPS])


def other_clips(folder: Path) -> None:
    """Clips and sizes whose speed nothing was tuned on."""
    large = folder / "large" / "talker-1080p.mp4"
    large.parent.mkdir()
    output("ffmpeg", "-i", DATA / "videos" / "talker-2.mpg", "-an", "-vf", "scale=1350:1080,pad=1920:1080:285", large)
    race([loop(clip, folder) for clip in (DATA / "videos" / "small-face-signing.mkv", large)])


def duel(title: str, name: str, theirs: Callable[[], Result], ours: Callable[[], Result]) -> None:
    got = best({"theirs": theirs, "ours": ours})
    row(title, name, got["theirs"], got["ours"], f"{got['ours'].rate / got['theirs'].rate:.1f}×")


def pairs(folder: Path) -> None:
    """As many files as cores, with a peer's process for each."""
    header("a file for each core", "peer", "its rate", "Mien", "ratio")
    for name, rival in (CLIPS[1], "mediapipe"), (CLIPS[3], "yunet"):
        clip = loop(DATA / "videos" / name, folder)
        copies = [folder / f"{core}-{name}" for core in os.sched_getaffinity(0)]
        for copy in copies:
            copy.hardlink_to(clip)
        duel(name, rival, partial(side_by_side, rival, copies), partial(mien, *copies))


def slow(folder: Path) -> None:
    """These peers get only the first 60 frames."""
    header("clip", "peer", "its rate", "Mien", "ratio")
    for name in CLIPS[1], CLIPS[3]:
        clip, start = loop(DATA / "videos" / name, folder), folder / f"start-{name}"
        output("ffmpeg", "-i", clip, "-frames:v", "60", "-c", "copy", start)
        got = best(
            {"mien": partial(mien, clip)} | {rival: partial(peer, rival, start) for rival in ("fer", "deepface")}
        )
        for rival in "fer", "deepface":
            row(name, rival, got[rival], got["mien"], f"{got['mien'].rate / got[rival].rate:.0f}×")


def photos(folder: Path) -> None:
    header("photos", "peer", "its rate", "Mien", "ratio")
    album, originals = folder / "album", sorted((DATA / "london").glob("*/*.jpg"))
    album.mkdir()
    for i in range(FRAMES):
        (album / f"{i:04}.jpg").symlink_to(originals[i % len(originals)])
    duel("1,000 in one call", "yunet", partial(peer, "yunet", album / "%04d.jpg"), partial(mien, album))

    def whole_process() -> Result:
        start = time.perf_counter()
        faces = peer("mediapipe", originals[0]).faces
        return Result(1 / (time.perf_counter() - start), faces)

    duel("one, whole process", "mediapipe", whole_process, partial(mien, originals[0]))


if __name__ == "__main__":
    parts = {part.__name__.replace("_", "-"): part for part in (clips, other_clips, pairs, slow, photos)}
    print("Frames a second, and in brackets the faces found; the best of three runs.")
    for chosen in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            if chosen in parts:
                parts[chosen](Path(scratch))
            else:
                race([loop(Path(chosen), Path(scratch))])
