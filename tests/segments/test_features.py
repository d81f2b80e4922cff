import numpy as np
import pytest
from skimage.draw import ellipse
from skimage.measure import regionprops

import napari_skin as ns
from napari_skin.segments.features import LEVEL_COUNTS, Segment, segment_features, segment_levels


def test_features_agree_with_regionprops(portrait):
    labels = ns.segment(portrait, 30)
    for row, region in zip(segment_features(portrait, labels), regionprops(labels, portrait), strict=True):
        found = Segment.from_row(row)
        assert (found.label, found.bbox) == (region.label, region.bbox)
        assert found.area_share == pytest.approx(region.area / labels.size)
        assert found.centroid == pytest.approx(region.centroid)
        assert found.colour == pytest.approx(region.intensity_mean / 255)


def test_texture_is_the_step_within_a_segment():
    picture = np.zeros((8, 8, 3), np.uint8)
    picture[:, 4:] = 51 * (np.indices((8, 4)).sum(axis=0) % 2)[..., None] + 100
    assert segment_features(picture, 1 + (np.indices((8, 8))[1] >= 4))["texture"] == pytest.approx([0, 0.2])


def similarity(mask):
    return segment_features(np.zeros((*mask.shape, 3)), mask)["ellipse_similarity"][0]


def oval(length, width, turn=0.0):
    mask = np.zeros((400, 400), bool)
    mask[ellipse(200, 200, length, width, rotation=turn)] = True
    return mask


@pytest.mark.parametrize("turn", [0, 0.6])
@pytest.mark.parametrize("size", [20, 130])
def test_a_face_shaped_ellipse_scores_one_whatever_its_holes(size, turn):
    face = oval(1.35 * size, size, turn)
    assert similarity(face) > 0.96
    assert similarity(face & ~oval(size / 2, size / 2)) == similarity(face)


def test_other_shapes_score_less():
    box = np.zeros((400, 400), bool)
    box[50:185, 50:150] = True
    # A circle of radius 2 / sqrt(3) leaves four corners of the square from -1 to 1, and adds four caps.
    shared = 4 * np.pi / 3 - 4 * (2 / 3) * (np.pi / 3 - np.sin(np.pi / 3))
    assert similarity(box) == pytest.approx(shared / (4 + 4 * np.pi / 3 - shared), abs=0.02)
    assert similarity(oval(150, 25)) < 0.01
    assert similarity(oval(150, 20) | oval(20, 150)) < 0.4


def test_any_labels_are_measured_or_refused():
    picture = np.zeros((2, 2, 3))
    assert segment_features(picture, [[0, 7], [2_000_000_000, 7]])["label"].tolist() == [7, 2_000_000_000]
    assert len(segment_features(picture, np.zeros((2, 2), int))) == 0
    for wrong in ([[1, 2]], [[1, -1], [1, 1]], np.ones((2, 2)), [[1, 2**40], [1, 1]], [["a", "b"]] * 2):
        with pytest.raises(ns.SkinError, match="Labels must"):
            segment_features(picture, wrong)


def test_each_level_covers_the_picture_in_its_own_pixels(portrait):
    rows = segment_levels(portrait[:300])
    for level, count in enumerate(LEVEL_COUNTS):
        these = rows[rows["level"] == level]
        assert these["label"].tolist() == list(range(1, count + 1))
        assert these["bbox"][:, 2:].max(axis=0).tolist() == [300, 512]
        assert these["area_share"] @ these["centroid"] == pytest.approx([149.5, 255.5], abs=0.01)
