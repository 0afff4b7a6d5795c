"""What a capable user would run instead of Mien. Prints frames, faces and seconds as JSON.

Usage: python peer.py decode|mediapipe|yunet|deepface|fer VIDEO [FRAMES]
With FRAMES, VIDEO is a camera. The peer prints "ready", waits until its standard input closes, and times so many.
The time covers the loop over frames alone: imports and model loading are left out, in the peer's favour.
mediapipe and yunet classify with Mien's dual-channel network. yunet needs its weights, from MIEN_DATA.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
EXPRESSION = Path(__file__).resolve().parents[2] / "models/expression/weights/dual-channel.onnx"
YUNET = "reference-models/face_detection_yunet_2023mar.onnx"
Analyse = Callable[[np.ndarray], int]  # a BGR frame -> how many faces were analysed

# Mesh points (outer eye corners, nose tip, mouth corners, chin) and a rough head, for solvePnP.
POSE_POINTS = [33, 263, 1, 61, 291, 152]
HEAD = np.array([[-45, -35, 30], [45, -35, 30], [0, 0, 0], [-25, 30, 25], [25, 30, 25], [0, 75, 25]], float)
FER2013_EYES_AND_MOUTH = np.array([[14.9, 18.6], [32.4, 18.5], [23.9, 36.4]], np.float32)


def pose_and_expression() -> Callable[[np.ndarray, list[np.ndarray]], int]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    network = onnxruntime.InferenceSession(EXPRESSION, options)

    def run(frame: np.ndarray, meshes: list[np.ndarray]) -> int:
        height, width = frame.shape[:2]
        camera = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]], float)
        batch = []
        for mesh in meshes:
            cv2.solvePnP(HEAD, mesh[POSE_POINTS], camera, None, flags=cv2.SOLVEPNP_SQPNP)
            marks = np.array([mesh[pair].mean(0) for pair in ([33, 133], [362, 263], [61, 291])], np.float32)
            align, _ = cv2.estimateAffinePartial2D(marks, FER2013_EYES_AND_MOUTH * 2, ransacReprojThreshold=1e3)
            crop = cv2.cvtColor(cv2.warpAffine(frame, align, (96, 96)), cv2.COLOR_BGR2GRAY)
            grey = cv2.resize(crop, (48, 48), interpolation=cv2.INTER_AREA)
            edges = cv2.Canny(cv2.GaussianBlur(grey, (3, 3), 0), 60, 140)
            batch.append([(grey - grey.mean()) / (grey.std() + 4), edges / 255])
        if batch:
            planes = np.array(batch, np.float32)
            network.run(None, {"image": planes[:, :1], "canny": planes[:, 1:]})
        return len(batch)

    return run


def mediapipe() -> Analyse:
    """Google's own tracking face mesh. Fast, but its detector misses small faces."""
    from mediapipe.python.solutions.face_mesh import FaceMesh

    tracker, finish = FaceMesh(max_num_faces=10), pose_and_expression()

    def analyse(frame: np.ndarray) -> int:
        found = tracker.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).multi_face_landmarks or []
        meshes = [np.zeros((468, 2)) for _ in found]
        for mesh, face in zip(meshes, found, strict=True):
            for i in (*POSE_POINTS, 133, 362):
                mesh[i] = face.landmark[i].x * frame.shape[1], face.landmark[i].y * frame.shape[0]
        return finish(frame, meshes)

    return analyse


def yunet() -> Analyse:
    """YuNet on every frame at 640 pixels, then Google's mesh on LiteRT. Finds small faces."""
    from importlib.metadata import distribution

    from ai_edge_litert.interpreter import Interpreter

    weights = distribution("mediapipe").locate_file("mediapipe/modules/face_landmark/face_landmark.tflite")
    network = Interpreter(str(weights), num_threads=1)
    network.allocate_tensors()
    source, result = network.get_input_details()[0]["index"], network.get_output_details()[0]["index"]
    model = Path(os.environ["MIEN_DATA"]) / YUNET
    detector, finish = cv2.FaceDetectorYN.create(str(model), "", (320, 320), 0.7), pose_and_expression()

    def analyse(frame: np.ndarray) -> int:
        scale = min(1.0, 640 / max(frame.shape))
        small = cv2.resize(frame, None, fx=scale, fy=scale)
        detector.setInputSize(small.shape[1::-1])
        boxes, meshes = detector.detect(small)[1], []
        for x, y, w, h in [] if boxes is None else boxes[:, :4] / scale:
            zoom, centre = 192 / (1.5 * max(w, h)), np.array([x + w / 2, y + h / 2])
            crop = cv2.warpAffine(frame, np.c_[np.eye(2) * zoom, 96 - centre * zoom], (192, 192))
            network.set_tensor(source, cv2.cvtColor(crop, cv2.COLOR_BGR2RGB)[None] / np.float32(255))
            network.invoke()
            meshes.append((network.get_tensor(result).reshape(468, 3)[:, :2] - 96) / zoom + centre)
        return finish(frame, meshes)

    return analyse


def deepface() -> Analyse:
    """DeepFace's defaults. Its network keeps random weights here, which costs the same time."""
    from deepface import DeepFace
    from deepface.commons import weight_utils

    weight_utils.download_weights_if_necessary = lambda *args, **kwargs: ""
    weight_utils.load_model_weights = lambda model, weight_file: model

    def analyse(frame: np.ndarray) -> int:
        faces = DeepFace.analyze(frame, actions=["emotion"], enforce_detection=False, silent=True)
        return sum(face["face_confidence"] > 0 for face in faces)

    return analyse


def fer() -> Analyse:
    """The fer package's defaults."""
    from fer.fer import FER

    detector = FER()
    return lambda frame: len(detector.detect_emotions(frame))


def decode() -> Analyse:
    """No analysis: OpenCV's decoding to BGR alone."""
    return lambda frame: 0


def join_camera(url: str, analyse: Analyse) -> cv2.VideoCapture:
    """Waits for the other peers, connects, and works off the frames that piled up while it connected."""
    print("ready", flush=True)
    sys.stdin.read()
    capture = cv2.VideoCapture(url)
    for _ in range(75):
        analyse(capture.read()[1])
    return capture


def main(peer: str, video: str, camera_frames: str | None = None) -> None:
    analyse = {f.__name__: f for f in (decode, mediapipe, yunet, deepface, fer)}[peer]()
    analyse(cv2.VideoCapture(video).read()[1])  # warm up
    capture = join_camera(video, analyse) if camera_frames else cv2.VideoCapture(video)
    frames = faces = 0
    most = int(camera_frames or sys.maxsize)
    start = time.perf_counter()
    while frames < most and (frame := capture.read()[1]) is not None:
        frames += 1
        faces += int(analyse(frame))
    print(json.dumps({"peer": peer, "frames": frames, "faces": faces, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
