import numpy as np
import pytest
from PIL import Image
from skimage.color import lab2rgb, rgb2lab

import napari_skin as ns
from napari_skin.colorimetry.science import colour_science


def test_differences_are_b_minus_a_as_colour_science_has_them():
    first, second = np.array([(60, 14, 16), (55, 18, 12)], float)
    row = ns.compare_skin(*(lab2rgb(np.full((64, 64, 3), lab)) for lab in (first, second))).iloc[0]
    chroma = np.hypot(*second[1:]) - np.hypot(*first[1:])
    hue = -np.sqrt(np.square(second - first)[1:].sum() - chroma**2)
    expected = [-5, chroma, hue, colour_science().delta_E(first, second, "CIE 2000")]
    assert row[["delta_L", "delta_C", "delta_H", "delta_E"]].tolist() == pytest.approx(expected, abs=0.03)


@pytest.mark.filterwarnings("ignore:Conversion from CIE-LAB")
def test_faces_are_paired_though_size_and_framing_differ(portrait):
    heads = [
        portrait[:300, 120:330],
        portrait[20:320, 330:120:-1],
        portrait[:300, 90:300] // 2,
        portrait[40:340, 140:350],
    ]
    scene = np.hstack(heads)
    other = np.uint8(lab2rgb(rgb2lab(scene[10:280, 200:]) + np.array([0, 4, 0])) * 255 + 0.5)
    table = ns.compare_skin(scene, np.array(Image.fromarray(other).resize((960, 405))))
    assert table[["label_a", "label_b"]].to_numpy().tolist() == [[2, 1], [3, 2], [4, 3]]
    assert table.attrs["unpaired"] == {"a": [1], "b": []}
    assert table["delta_a"].tolist() == pytest.approx([4] * 3, abs=0.6)
    assert ns.compare_skin(scene, other, unpaired=True)["reason"].iat[-1] == "It was found only in A."


def test_the_report_shows_a_bias_against_dark_skin(tmp_path):
    for side in "ab":
        (tmp_path / side).mkdir()
        for lightness in (*range(28, 40, 2), *range(62, 74, 2)):
            lab = (lightness - 3 * (side == "b" and lightness < 50), 12, 15)
            Image.fromarray(np.uint8(lab2rgb(np.full((48, 48, 3), lab, float)) * 255 + 0.5)).save(
                tmp_path / side / f"{lightness}.png"
            )
    ns.compare_files(tmp_path / "a", tmp_path / "b", tmp_path / "c.csv")
    bias = (tmp_path / "c.html").read_text().split("Dark minus light")[1].split('<div class="n"><b>')[1]
    assert float(bias[:4].replace("\N{MINUS SIGN}", "-")) == pytest.approx(-3, abs=0.21)
