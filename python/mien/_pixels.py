"""Arrays of pixels, wrapped as uncompressed Matroska video so that the program can read them."""

import struct
from collections.abc import Buffer, Iterable, Iterator, Sized
from dataclasses import dataclass

from ._process import UsageError

# FFmpeg's names for pixels of so many bytes.
_LAYOUTS = {1: b"Y800", 3: b"RGB\x18", 4: b"RGBA"}
_NANOSECONDS = 1_000_000_000
_LOWEST_RATE, _HIGHEST_RATE = 0.001, 10_000

# The ids of the elements, from RFC 8794 and RFC 9559.
_EBML, _DOC_TYPE = 0x1A45DFA3, 0x4282
_SEGMENT_OF_UNKNOWN_SIZE = bytes.fromhex("18538067 ff")
_INFO, _TIMESTAMP_SCALE, _DURATION = 0x1549A966, 0x2AD7B1, 0x4489
_TRACKS, _TRACK_ENTRY, _TRACK_NUMBER, _TRACK_TYPE = 0x1654AE6B, 0xAE, 0xD7, 0x83
_CODEC_ID, _DEFAULT_DURATION = 0x86, 0x23E383
_VIDEO, _PIXEL_WIDTH, _PIXEL_HEIGHT, _UNCOMPRESSED_FOURCC = 0xE0, 0xB0, 0xBA, 0x2EB524
_CLUSTER, _TIMESTAMP, _SIMPLE_BLOCK = 0x1F43B675, 0xE7, 0xA3
_KEY_FRAME_OF_TRACK_1 = bytes.fromhex("81 0000 80")


@dataclass(frozen=True)
class Clip:
    """The frames of one video, `rate` of them for each second.

    Each frame is an array of uint8 with the shape (height, width) for grey, or (height, width, 3 or 4) for
    RGB or RGBA. `frames` may be a generator, which then runs in another thread while Mien analyses.
    """

    frames: Iterable[Buffer]
    rate: float

    def __post_init__(self) -> None:
        if not _LOWEST_RATE <= self.rate <= _HIGHEST_RATE:
            raise UsageError(f"a clip's rate must be from {_LOWEST_RATE} to {_HIGHEST_RATE} frames a second")


def matroska(clip: Clip) -> Iterator[bytes]:
    """Yield the bytes of a video, a frame at a time."""
    first = None
    for index, frame in enumerate(clip.frames):
        shape = _shape(frame)
        if first is None:
            first = shape
            yield _header(clip, *shape)
        elif shape != first:
            raise UsageError(f"frame {index} has the shape {shape}, and the frames before it {first}")
        timestamp = _number(_TIMESTAMP, round(index * _NANOSECONDS / clip.rate))
        yield _element(_CLUSTER, timestamp, _element(_SIMPLE_BLOCK, _KEY_FRAME_OF_TRACK_1, bytes(memoryview(frame))))
    if first is None:
        raise UsageError("the clip has no frames")


def _shape(frame: Buffer) -> tuple[int, int, int]:
    """Return a picture's height, width and channels."""
    view = memoryview(frame)
    if view.format != "B":
        kind = getattr(frame, "dtype", view.format)
        raise UsageError(f"pixels must be uint8, from 0 to 255, and these are {kind}")
    match view.shape:
        case (height, width) if view.nbytes:
            return height, width, 1
        case (height, width, channels) if view.nbytes and channels in _LAYOUTS:
            return height, width, channels
    raise UsageError(
        f"a picture has the shape (height, width) or (height, width, 3 or 4), and this is {view.shape}; "
        "give several photos as a list, and a video as mien.Clip(frames, rate)"
    )


def _header(clip: Clip, height: int, width: int, channels: int) -> bytes:
    info = [_number(_TIMESTAMP_SCALE, 1)]
    if isinstance(clip.frames, Sized):  # The program tells its progress by it.
        info.append(_element(_DURATION, struct.pack(">d", len(clip.frames) * _NANOSECONDS / clip.rate)))
    video = _element(
        _VIDEO,
        _number(_PIXEL_WIDTH, width),
        _number(_PIXEL_HEIGHT, height),
        _element(_UNCOMPRESSED_FOURCC, _LAYOUTS[channels]),
    )
    track = _element(
        _TRACK_ENTRY,
        _number(_TRACK_NUMBER, 1),
        _number(_TRACK_TYPE, 1),
        _element(_CODEC_ID, b"V_UNCOMPRESSED"),
        _number(_DEFAULT_DURATION, round(_NANOSECONDS / clip.rate)),
        video,
    )
    return (
        _element(_EBML, _element(_DOC_TYPE, b"matroska"))
        + _SEGMENT_OF_UNKNOWN_SIZE
        + _element(_INFO, *info)
        + _element(_TRACKS, track)
    )


def _number(element: int, value: int) -> bytes:
    return _element(element, value.to_bytes(8))


def _element(element: int, *content: bytes) -> bytes:
    """Return an element's id, its size in the form that takes eight bytes, and its content."""
    size = b"\x01" + sum(map(len, content)).to_bytes(7)
    return b"".join([element.to_bytes(4).lstrip(b"\0"), size, *content])
