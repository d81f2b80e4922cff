import struct
import sys

import av
import numpy as np
import pytest

import napari_skin as ns
from napari_skin.photos.clips import read_frame
from napari_skin.photos.resizing import shrink


def write_clip(path, frames, *, turn=0, matrix=1, full_range=False):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=5, options={"crf": "8"})
        stream.codec_context.height, stream.codec_context.width = np.rot90(frames[0], -turn // 90).shape[:2]
        stream.codec_context.colorspace, stream.codec_context.color_range = matrix, 1 + full_range
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(np.rot90(pixels, -turn // 90).copy()).reformat(
                format="yuv420p",
                dst_colorspace="ITU709" if matrix == 1 else "ITU601",
                dst_color_range=1 + full_range,
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    if turn:
        cos, sin = (round(65536 * part(np.radians(turn))) for part in (np.cos, np.sin))
        data = bytearray(path.read_bytes())
        struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, cos, -sin, 0, sin, cos)  # the track's matrix
        path.write_bytes(data)


def difference(one, other):
    """Of small copies, since a clip keeps colour at half resolution."""
    return float(abs(ns.to_lab(shrink(one, 40)) - ns.to_lab(shrink(other, 40))).mean())


@pytest.fixture
def scenes(portrait):
    return portrait[272:, :320], portrait[:240, 60:380]


@pytest.mark.parametrize("options", [{}, {"turn": -90}, {"turn": 180, "matrix": 5}, {"full_range": True}])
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
