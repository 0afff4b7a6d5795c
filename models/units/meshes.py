"""Fits MediaPipe's attention mesh to training photos, for `mien train units`.

    python meshes.py DATA FILE

DATA is the folder of FER+, of which only the training faces are read, or a folder of JPEG photos that
each show one face. It needs Python 3.12 and mediapipe==0.10.21: the mesh has operators that only
MediaPipe can run.

For each face that the mesh fits, FILE has a line with its name, and then x, y and depth of 468 points,
in pixels, as little-endian float32. The name is that of the photo's file, or its line in fer2013.csv.
"""

import bz2
import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh
from numpy.typing import NDArray

POINTS = 468
# MediaPipe finds a face only if it has room around it. Both lengths are pixels.
SIDE, BORDER = 128, 32

Photo = NDArray[np.uint8]


def photos(folder: Path) -> Iterator[tuple[str, Photo]]:
    """Yields each photo's name and its greys."""
    for path in sorted(folder.glob("*.jpg")):
        yield path.name, cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    for path in folder.glob("fer2013.csv*"):
        with bz2.open(path, "rt") if path.suffix == ".bz2" else path.open() as file:
            for line, row in enumerate(csv.DictReader(file), start=2):
                if row["Usage"] == "Training":
                    yield str(line), np.fromstring(row["pixels"], np.uint8, sep=" ").reshape(48, 48)


def fit(mesh: FaceMesh, photo: Photo) -> bytes:
    """Returns the mesh of a photo's face, or nothing."""
    zoom = SIDE / max(photo.shape)
    scaled = cv2.resize(photo, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
    padded = np.pad(scaled, BORDER, mode="edge")
    found = mesh.process(np.dstack([padded] * 3)).multi_face_landmarks
    if not found:
        return b""
    height, width = padded.shape
    points = np.array([(p.x, p.y, p.z) for p in found[0].landmark[:POINTS]])
    return bytes(((points * (width, height, width) - (BORDER, BORDER, 0)) / zoom).astype("<f4"))


def main(data: str, output: str) -> None:
    with FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh, open(output, "wb") as file:
        for name, photo in photos(Path(data)):
            if points := fit(mesh, photo):
                file.write(name.encode() + b"\n" + points)


if __name__ == "__main__":
    main(*sys.argv[1:])
