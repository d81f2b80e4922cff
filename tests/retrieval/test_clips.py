import struct
import sys

import av
import numpy as np
import oracles
import pytest

import napari_skin as ns
from napari_skin.photos.clips import read_frame, sample_frames
from napari_skin.photos.resizing import shrink


def write_clip(path, frames, *, turn=0, matrix=1, full_range=False, mirrored=False):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=5, options={"crf": "8"})
        stream.codec_context.height, stream.codec_context.width = np.rot90(frames[0], -turn // 90).shape[:2]
        stream.codec_context.colorspace, stream.codec_context.color_range = matrix, 1 + full_range
        for pixels in frames:
            pixels = pixels[:, ::-1] if mirrored else pixels
            frame = av.VideoFrame.from_ndarray(np.rot90(pixels, -turn // 90).copy()).reformat(
                format="yuv420p",
                dst_colorspace="ITU709" if matrix == 1 else "ITU601",
                dst_color_range=1 + full_range,
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    if turn or mirrored:
        cos, sin = (round(65536 * part(np.radians(turn))) for part in (np.cos, np.sin))
        data = bytearray(path.read_bytes())
        struct.pack_into(
            ">5i",
            data,
            data.rindex(b"tkhd") + 44,
            *np.multiply([cos, -sin, 0, sin, cos], [1 - 2 * mirrored, 1, 1, 1 - 2 * mirrored, 1]),
        )  # the track's matrix
        path.write_bytes(data)


def difference(one, other):
    """Of small copies, since a clip keeps colour at half resolution."""
    return float(abs(ns.to_lab(shrink(one, 40)) - ns.to_lab(shrink(other, 40))).mean())


@pytest.fixture
def scenes(portrait):
    return portrait[272:, :320], portrait[:240, 60:380]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"turn": -90},
        {"turn": 180, "matrix": 5},
        {"full_range": True},
        {"mirrored": True},
        {"mirrored": True, "turn": 90},
    ],
)
def test_a_hit_carries_its_time_and_opens_upright_in_true_colour(tmp_path, scenes, model_viewer, options):
    nobody, face = scenes
    write_clip(tmp_path / "clip.MP4", [nobody] * 15 + [face] * 15, **options)
    index = ns.Index.build(tmp_path, tmp_path / "index.sqlite")
    assert len(index) == 2  # not one for each of the six seconds
    (hit,) = index.search(rank="count", faces=1)
    assert (hit.time, hit.shape) == (3.0, (240, 320))
    shown = ns.open_hit(model_viewer, hit)[0]
    assert shown.name == "clip.MP4 at 0:03.0"
    assert difference(shown.data, face) < 0.6
    assert difference(read_frame(hit.path, 2.8), nobody) < 0.6


def test_each_shot_is_one_hit(tmp_path, portrait):
    shots = [
        portrait[top : top + 240, left + n : left + n + 320]
        for top, left in ((0, 40), (272, 0))
        for n in range(0, 40, 2)
    ]
    write_clip(tmp_path / "a.mp4", shots)
    hits = ns.Index.build(tmp_path).search(faces=0, at_least=True, fold=True)
    assert sorted({frame.time >= 4 for frame in (hit, *hit.burst)} == {hit.time >= 4} for hit in hits) == [
        True,
        True,
    ]
    assert all(hit.burst for hit in hits)


def test_another_interval_redoes_only_the_clips(tmp_path, scenes):
    write_clip(tmp_path / "clip.mkv", [scenes[0]] * 5 + [scenes[1]] * 2 + [scenes[0]] * 8)
    (tmp_path / "bad.mp4").write_text("#EXTM3U\n")
    assert len(ns.Index.build(tmp_path, tmp_path / "index.sqlite")) == 3
    index = ns.Index.build(tmp_path, tmp_path / "index.sqlite", frame_interval=2)
    assert (len(index), index.changes.examined) == (1, 1)
    assert "not video" in index.skipped[0].reason


def test_without_the_extra_clips_are_listed_until_it_is_installed(tmp_path, scenes, monkeypatch):
    write_clip(tmp_path / "clip.mov", [scenes[1]] * 3)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "av", None)
        (skipped,) = ns.Index.build(tmp_path, tmp_path / "index.sqlite").skipped
    assert "pip install av" in skipped.reason
    assert not skipped.failed
    assert len(ns.Index.build(tmp_path, tmp_path / "index.sqlite")) == 1


def write_greys(path, levels, codec="libx264", key_every=4):
    """A second of each grey, as two frames."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=2, options={"g": str(key_every)}, width=64, height=64)
        for level in np.repeat(levels, 2):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((64, 64, 3), level, np.uint8))))
        container.mux(stream.encode(None))
    return path.read_bytes()


def greys_of(path):
    """Each sampled frame's, to the nearest 30. It must open again at its time."""
    sampled = [(time, frame) for time, frame, _ in sample_frames(path, 1, 64)]
    for time, frame in sampled:
        np.testing.assert_allclose(read_frame(path, time), frame, atol=2)
    return [30 * round(frame.mean() / 30) for _, frame in sampled]


GREYS = list(range(30, 241, 30))


def test_one_bad_packet_costs_one_frame(tmp_path):
    data = bytearray(write_greys(path := tmp_path / "a.mp4", GREYS, key_every=1))
    with av.open(path) as container:
        start, size = [(packet.pos, packet.size) for packet in container.demux(video=0)][6]
    data[start : start + size] = b"\xff" * size
    path.write_bytes(data)
    assert greys_of(path) == GREYS


def test_timestamps_may_start_again(tmp_path):
    path = tmp_path / "a.m2ts"
    path.write_bytes(write_greys(path, GREYS[:4]) + write_greys(path, GREYS[4:]))
    assert greys_of(path) == GREYS


def test_a_clip_that_is_cut_off_keeps_its_whole_frames(tmp_path):
    data = write_greys(path := tmp_path / "a.mpg", GREYS, "mpeg2video", 1)
    last = data.rindex(b"\0\0\1\0")
    for cut in range(last, last + 24, 3):
        path.write_bytes(data[:cut])
        assert greys_of(path)[:7] == GREYS[:7]


def test_hlg_is_read_as_a_display_shows_it(tmp_path):
    colour, wanted = oracles.colour, np.array([130, 92, 67])
    light = colour.RGB_to_RGB(colour.cctf_decoding(wanted / 255), "sRGB", "ITU-R BT.2020")
    with np.errstate(invalid="ignore"):
        signal = np.full((64, 64, 3), 65535 * colour.models.eotf_inverse_BT2100_HLG(203 * light), np.uint16)
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", rate=2, width=64, height=64, pix_fmt="yuv420p10le")
        codec = stream.codec_context
        codec.color_primaries, codec.color_trc, codec.colorspace = 9, 18, 9
        frame = av.VideoFrame.from_ndarray(signal, "rgb48le")
        container.mux(
            stream.encode(frame.reformat(format="yuv420p10le", dst_colorspace=9, dst_color_range=1))
        )
        container.mux(stream.encode(None))
    np.testing.assert_allclose(read_frame(tmp_path / "a.mp4", 0)[32, 32], wanted, atol=2)
