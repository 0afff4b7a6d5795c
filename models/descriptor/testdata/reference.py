"""The descriptors by scikit-image and SciPy. Reads a square face as JSON, and prints each descriptor
with the seconds that it took."""

import json
import sys
import timeit
from collections.abc import Callable

import numpy as np
from scipy import ndimage
from skimage import exposure, feature, filters

face = np.array(json.load(sys.stdin), np.uint8)


def lbp() -> np.ndarray:
    codes = feature.local_binary_pattern(np.pad(face, 1, "edge"), 8, 1, "nri_uniform")[1:-1, 1:-1].astype(int)
    cell = np.arange(48) // 8
    return np.sqrt(np.bincount(((cell[:, None] * 6 + cell) * 59 + codes).ravel(), minlength=36 * 59) / 64)


def hog() -> np.ndarray:
    return feature.hog(face, 9, (6, 6), (2, 2), "L2-Hys")


def light() -> np.ndarray:
    equalised = exposure.rescale_intensity(exposure.equalize_hist(face), out_range=(0, 1))
    return (equalised + exposure.rescale_intensity(face.astype(float), out_range=(0, 1))) / 2


def canny() -> np.ndarray:
    return feature.canny(face, 0.8, 60, 140, mode="mirror")


def gabor() -> np.ndarray:
    codes, image = [], face.astype(float)
    for scale in range(5):
        k = np.pi * 2 ** (-(scale + 2) / 2)
        sigma = np.pi / 2 / k
        reach = int(np.ceil(3 * sigma - 1e-9))
        for turn in range(8):
            kernel = filters.gabor_kernel(k / 2 / np.pi, turn * np.pi / 8, sigma_x=sigma, sigma_y=sigma, n_stds=6)
            y, x = np.array(kernel.shape) // 2
            kernel = kernel[y - reach : y + reach + 1, x - reach : x + reach + 1]
            kernel = kernel - np.abs(kernel) * np.exp(-(np.pi**2) / 8)
            g = np.abs(ndimage.convolve(image, kernel, mode="nearest"))[::2, ::2]
            dx, dy = (ndimage.sobel(g, axis, mode="nearest") for axis in (1, 0))
            maps = g, dx, dy, ndimage.sobel(dx, 1, mode="nearest"), ndimage.sobel(dy, 0, mode="nearest")
            codes.append(sum(w * (m >= np.median(m)) for w, m in zip((8, 4, 2, 1, 1), maps, strict=True)) / 16)
    return np.array(codes)


def run(compute: Callable[[], np.ndarray]) -> dict[str, object]:
    return {"values": compute().astype(float).ravel().tolist(), "seconds": min(timeit.repeat(compute, number=2)) / 2}


json.dump({f.__name__: run(f) for f in (lbp, hog, light, canny, gabor)}, sys.stdout)
