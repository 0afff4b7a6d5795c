"""Checks, as an analyst would read them, the tables of the demo clip and of a clip with no face."""

import json
import sys

import pyarrow as pa
import pyarrow.dataset as ds

LABELS = ["neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt"]


def read(folder: str, name: str) -> pa.Table:
    table = ds.dataset(f"{folder}/{name}", format="arrow").to_table()
    table.validate(full=True)
    return table


clip, no_face = sys.argv[1:]
frames, faces = read(clip, "frames"), read(clip, "faces")
assert frames["frame"].to_pylist() == faces["frame"].to_pylist() == list(range(472))
assert {(r["width"], r["height"], r["faces"], r["time"], r["error"]) for r in frames.to_pylist()} == {
    (640, 360, 1, None, None)
}
assert faces.schema.field("time").type == pa.timestamp("us", "UTC")
assert faces.schema.metadata[b"mien.format"] == b"1"
assert json.loads(faces.schema.metadata[b"mien.units"])["yaw"] == "°"
assert json.loads(faces.schema.metadata[b"mien.models"])["expression"].startswith("compact")

for row in faces.to_pylist():
    p = {label: row[f"p_{label}"] for label in LABELS}
    assert abs(sum(p.values()) - 1) < 1e-5
    assert row["confidence"] == p[row["emotion"]] == max(p.values())
    assert abs(row["pts"] - row["frame"] * 1001 / 24000) < 1e-6
    assert abs(row["valence"] - (p["happiness"] - max(p[label] for label in LABELS[3:]))) < 1e-6
    assert all(value is None or 0 <= value <= 5 for name, value in row.items() if name.startswith("au"))
    assert row["gaze_yaw"] is None and row["static"] is False
    assert len(row["landmarks"]) == 136
    nose_x, nose_y = row["landmarks"][60:62]
    assert 0 <= row["x"] < nose_x < row["x"] + row["w"] <= 640.001
    assert 0 <= row["y"] < nose_y < row["y"] + row["h"] <= 360.001

assert read(clip, "windows")["start"].to_pylist() == [0, 10]
assert "happiness" in read(clip, "episodes")["emotion"].to_pylist()
assert read(no_face, "episodes").num_rows == 0
assert read(no_face, "frames")["faces"].to_pylist() == [0] * 95
assert read(no_face, "faces").num_rows == 0
assert read(no_face, "faces").schema.equals(faces.schema)
