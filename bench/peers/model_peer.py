"""Times expression models' files in turn on one thread of ONNX Runtime, and prints each one's ms a face."""

import sys
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import onnxruntime

ROUNDS, CALLS = 20, 100


def classifier(path: str) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, random = onnxruntime.InferenceSession(path, options), np.random.default_rng(1)
    inputs = {x.name: random.random((1, *x.shape[1:]), np.float32) for x in session.get_inputs()}
    return partial(session.run, None, inputs)


if __name__ == "__main__":
    models = {path: classifier(path) for path in sys.argv[1:]}
    rounds = [{path: timeit.timeit(run, number=CALLS) for path, run in models.items()} for _ in range(ROUNDS)]
    for path in models:
        print(f"{path}: {1000 * min(seconds[path] for seconds in rounds) / CALLS:.3f} ms")
