"""Reads the faces that the teacher learns from, and makes changed views of them on the GPU."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

LABELS = ["neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"]
SIZE = 48


@dataclass
class Faces:
    """Grey levels from 0 to 255 as N×1×48×48, and each label's share of the votes as N×8."""

    pixels: Tensor
    votes: Tensor


def read(fer: Path, portraits: Path, device: str) -> tuple[Faces, Faces]:
    """Returns the training faces of both sets, and FER+'s validation faces. The test faces are left out."""
    rows = pd.read_csv(fer / "fer2013.csv.bz2")
    pixels = np.stack([np.array(text.split(), np.uint8) for text in rows.pixels]).reshape(-1, SIZE, SIZE)
    counts = pd.read_csv(fer / "fer2013new.csv")[[*LABELS, "unknown", "NF"]].to_numpy(copy=True)
    counts[counts == 1] = 0
    votes = counts[:, : len(LABELS)]
    train = (rows.Usage == "Training").to_numpy() & (2 * votes.sum(1) > counts.sum(1))
    validation = (rows.Usage == "PublicTest").to_numpy() & (2 * votes.max(1) > counts.sum(1))

    photos = pd.read_csv(portraits / "labels.csv")
    shrunk = [
        Image.open(portraits / path).convert("L").resize((SIZE, SIZE), Image.Resampling.BOX) for path in photos.path
    ]
    labels = np.eye(len(LABELS))[[LABELS.index(label) for label in photos.label]]

    def faces(pixels: np.ndarray, votes: np.ndarray) -> Faces:
        shares = votes / votes.sum(1, keepdims=True)
        return Faces(torch.tensor(pixels[:, None], device=device).float(), torch.tensor(shares, device=device).float())

    return (
        faces(np.concatenate([pixels[train], np.array(shrunk)]), np.concatenate([votes[train], labels])),
        faces(pixels[validation], votes[validation]),
    )


def uniform(pixels: Tensor, low: float, high: float) -> Tensor:
    """Returns a random number for each face."""
    return low + (high - low) * torch.rand(len(pixels), 1, 1, 1, device=pixels.device)


def moved(pixels: Tensor, strength: float) -> Tensor:
    """Mirrors, turns, scales and shifts each face. At a strength of 1 that is as far as mien train does."""

    def within(limit: float) -> Tensor:
        return uniform(pixels, -limit * strength, limit * strength).flatten()

    angle = within(math.radians(14))
    tall = 1 + within(0.15)
    wide = tall * (1 + within(0.05)) * within(1).sign()
    entries = [
        wide * angle.cos(),
        -tall * angle.sin(),
        within(0.14),
        wide * angle.sin(),
        tall * angle.cos(),
        within(0.14),
    ]
    matrices = torch.stack(entries, 1).view(-1, 2, 3)
    line = (2 * torch.arange(SIZE, device=pixels.device) + 1) / SIZE - 1
    across = matrices[:, None, None, :, 0] * line[None, None, :, None]
    down = matrices[:, None, None, :, 1] * line[None, :, None, None]
    grid = across + down + matrices[:, None, None, :, 2]
    return functional.grid_sample(pixels, grid, padding_mode="border", align_corners=False)


def erased(pixels: Tensor, share: float) -> Tensor:
    """Hides a rectangle of some of the faces."""
    line = torch.arange(SIZE, device=pixels.device) / SIZE

    def band(places: Tensor) -> Tensor:
        length = uniform(pixels, 1 / 6, 1 / 2)
        start = uniform(pixels, 0, 1) * (1 - length)
        return (places >= start) & (places < start + length)

    hidden = band(line[None, :]) & band(line[:, None]) & (uniform(pixels, 0, 1) < share)
    return torch.where(hidden, uniform(pixels, 30, 220), pixels)


def spoilt(pixels: Tensor, noisy: float) -> Tensor:
    """Changes the light of each face, and adds noise to a share of them."""
    pixels = 255 * (pixels.clamp(min=0) / 255) ** uniform(pixels, -0.35, 0.35).exp()
    pixels = pixels * (1 - 0.7 * uniform(pixels, 0, 1) * uniform(pixels, 0, 1))
    deviation = uniform(pixels, 0, 50) * (uniform(pixels, 0, 1) < noisy)
    return (pixels + deviation * torch.randn_like(pixels)).clamp(0, 255)


def mixed(faces: Faces, share: float) -> Faces:
    """Blends some of the faces with up to a half of their neighbour."""
    part = uniform(faces.pixels, 0, 0.5) * (uniform(faces.pixels, 0, 1) < share)
    return Faces(
        faces.pixels.lerp(faces.pixels.roll(1, 0), part), faces.votes.lerp(faces.votes.roll(1, 0), part.view(-1, 1))
    )


def drawn(faces: Faces, count: int) -> Faces:
    """Returns a random batch."""
    chosen = torch.randint(len(faces.pixels), (count,), device=faces.pixels.device)
    return Faces(faces.pixels[chosen].float(), faces.votes[chosen])


def normalised(pixels: Tensor) -> Tensor:
    """Returns what Mien's image descriptor makes of each face."""
    deviation, mean = torch.std_mean(pixels, (1, 2, 3), correction=0, keepdim=True)
    return (pixels - mean) / (deviation + 4)
