"""The vectorised cascade and its views, against a plain reading of the cascade file."""

from xml.etree import ElementTree

import numpy as np
import pytest
from skimage.data import lbp_frontal_face_cascade_filename

from napari_skin.faces.cascade import face_cascade
from napari_skin.faces.views import grey_quads, look
from napari_skin.photos.resizing import shrink
from napari_skin.segments.pyramid import visible_rgb

FILE = ElementTree.parse(lbp_frontal_face_cascade_filename())
RECTANGLES = [list(map(int, node.text.split())) for node in FILE.iter("rect")]


def stages_passed_plainly(window):
    for passed, stage in enumerate(FILE.find(".//stages")):
        total = 0
        for weak in stage.find("weakClassifiers"):
            _, _, feature, *subset = map(int, weak.findtext("internalNodes").split())
            x, y, width, height = RECTANGLES[feature]
            blocks = (
                window[y : y + 3 * height, x : x + 3 * width].reshape(3, height, 3, width).sum(axis=(1, 3))
            )
            bits = blocks.ravel()[[0, 1, 2, 5, 8, 7, 6, 3]] >= blocks[1, 1]
            code = int(np.packbits(bits)[0])
            total += float(
                weak.findtext("leafValues").split()[0 if subset[code // 32] >> code % 32 & 1 else 1]
            )
        if total < float(stage.findtext("stageThreshold")) - 1e-5:
            return passed
    return 20


@pytest.fixture(scope="module")
def head(portrait):
    return visible_rgb(shrink(portrait[20:220, 120:320], 46))


def windows(picture, stride=1, angle=0.0, handedness=1.0, allowed=None):
    allowed = np.ones((46, 46), bool) if allowed is None else allowed
    sums = np.pad(allowed.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0))).astype(np.int32)
    view = np.array([[23, 23, 1, angle, handedness]])
    hits = look(grey_quads(visible_rgb(picture)), 1.0, view, 46, 46, stride, sums, 0.5, 0, face_cascade())
    return {(round(y), round(x)): int(stages) for _, y, x, stages in hits.tolist()}


@pytest.mark.parametrize("stride", [1, 2])
def test_every_window_passes_the_stages_that_it_should(head, stride):
    red = head[..., 0].astype(int)
    corners = [(y, x) for y in range(0, 23, stride) for x in range(0, 23, stride)]
    expected = {(y + 12, x + 12): stages_passed_plainly(red[y : y + 24, x : x + 24]) for y, x in corners}
    assert windows(head, stride) == expected
    assert max(expected.values()) == 20


def test_a_mirrored_view_sees_the_mirrored_picture(head):
    mirrored = {(y, 46 - x): stages for (y, x), stages in windows(head[:, ::-1], handedness=-1.0).items()}
    assert mirrored == windows(head)


def test_a_turned_view_sees_the_turned_picture(head):
    turned = windows(np.rot90(head, -1), angle=np.pi / 2)
    assert {(46 - x, y): stages for (y, x), stages in turned.items()} == windows(head)


def test_drawing_only_what_is_allowed_changes_no_answer(head):
    allowed = np.zeros((46, 46), bool)
    allowed[22:, 22:] = True
    some, every = windows(head, allowed=allowed), windows(head)
    assert 0 < len(some) < len(every) / 2
    assert some.items() <= every.items()
