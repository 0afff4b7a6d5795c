"""Times Mien and its peers in turn on the same clips, and prints a Markdown table.

Usage: python compare.py PEER_SCRIPT CLIP...

Run it with a Python that has the peers installed, and with ffmpeg and bin/mien at hand. PEER_SCRIPT
takes a peer's name and a clip, and prints frames, faces and seconds as JSON. Each clip is looped to
1,000 frames or more. Mien's time is its whole process; a peer's is its loop over the frames alone.
The peer to beat is the fastest that finds at least 70% as many faces as yunet.
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MIEN = Path(__file__).resolve().parents[1] / "bin" / "mien"
ROUNDS, FRAMES = 3, 1000


@dataclass
class Result:
    rate: float
    faces: int
    megabytes: float = 0


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def loop(clip: str, folder: str) -> str:
    count = "-select_streams v -count_packets -show_entries stream=nb_read_packets -of default=nw=1:nk=1"
    repeats = math.ceil(FRAMES / int(output("ffprobe", *count.split(), clip))) - 1
    looped = f"{folder}/{Path(clip).name}"
    output("ffmpeg", "-stream_loop", str(repeats), "-i", clip, "-an", "-c", "copy", looped)
    return looped


def peer(script: str, name: str, clip: str) -> Result:
    result = json.loads(output(sys.executable, script, name, clip))
    return Result(result["frames"] / result["seconds"], result["faces"])


def mien(clip: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen([MIEN, "run", clip, "-o", folder], stdout=subprocess.PIPE, text=True)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - start
    counts = dict(re.findall(r"^(frames|faces) +(\d+)$", process.communicate()[0], re.MULTILINE))
    return Result(int(counts["frames"]) / seconds, int(counts["faces"]), usage.ru_maxrss * 1024 / 1e6)


def compare(script: str, clip: str) -> None:
    rounds = [
        {"mien": mien(clip)} | {name: peer(script, name, clip) for name in ("decode", "mediapipe", "yunet")}
        for _ in range(ROUNDS)
    ]
    best = {name: max((results[name] for results in rounds), key=lambda r: r.rate) for name in rounds[0]}
    rivals = [name for name in ("mediapipe", "yunet") if best[name].faces >= 0.7 * best["yunet"].faces]
    rival = max(rivals, key=lambda name: best[name].rate)
    cells = [f"{best[name].rate:.0f} ({best[name].faces})" for name in ("mediapipe", "yunet", "mien")]
    ratio = f"{best['mien'].rate / best[rival].rate:.1f}× {rival}"
    memory = max(results["mien"].megabytes for results in rounds)
    print("", Path(clip).name, f"{best['decode'].rate:.0f}", *cells, ratio, f"{memory:.0f} MB |", sep=" | ", flush=True)


if __name__ == "__main__":
    print("| clip | decoding alone | mediapipe | yunet | Mien | ratio | Mien's memory |\n" + "| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for path in sys.argv[2:]:
            compare(sys.argv[1], loop(path, scratch))
