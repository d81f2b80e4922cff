import numpy as np
import PyOpenColorIO as ocio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, lab2rgb, rgb2lab

import napari_skin as ns
from napari_skin.colorimetry import srgb
from napari_skin.correction.codec import codec_for
from napari_skin.correction.moving import move_pixels
from napari_skin.tone.scales import MONK_SWATCHES


def relit(picture, gains):
    return np.uint8(srgb.encode(srgb.decode(picture / 255) * gains) * 255 + 0.5)


def darker(portrait):
    return relit(portrait, 1 + ns.detect_skin(portrait)[..., None] * (np.array([0.26, 0.2, 0.17]) - 1))


def tones(picture, labels=None):
    return ns.measure(picture, labels)[["L", "a", "b"]].to_numpy()


def graded(path, picture):
    ocio.ClearAllCaches()
    transform = ocio.FileTransform(str(path), interpolation=ocio.INTERP_TETRAHEDRAL)
    ocio.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor().applyRGB(
        out := np.float32(picture)
    )
    return out


@pytest.mark.parametrize("gains", [(1, 0.85, 0.6), (0.75, 0.9, 1.1), (0.83, 1, 0.8)])
def test_a_cast_is_undone_on_the_skin_alone_and_the_lut_agrees(portrait, tmp_path, gains):
    cast, probability = relit(portrait, gains), ns.detect_skin(portrait)
    correction, skin = ns.fit_correction(cast, portrait), probability > 0.9
    true, before, after = map(rgb2lab, (portrait, cast, correction.apply(cast)))
    left, whole = (np.hypot(*(each - true)[skin][:, 1:].T).mean() for each in (after, before))
    assert left < 0.15 * whole
    assert deltaE_ciede2000(before, after)[probability < 0.1].mean() < 0.05
    assert np.abs(after - before)[..., 0].max() < 0.5
    ns.export_cube(correction, tmp_path / "a.cube", size=33)
    assert deltaE_ciede2000(rgb2lab(graded(tmp_path / "a.cube", cast / 255)), after)[skin].mean() < 0.6


def test_the_lut_spares_other_colours_and_folds_none(portrait, tmp_path):
    ns.export_cube(
        ns.fit_correction(relit(portrait, (1, 0.85, 0.6)), portrait), path := tmp_path / "a.cube", size=33
    )
    others = np.float32(
        [[*np.eye(3), (0.3, 0.5, 0.9), (0.2, 0.6, 0.2), *np.outer([0, 0.25, 0.5, 1], [1, 1, 1])]]
    )
    assert graded(path, others) == pytest.approx(others, abs=1e-4)
    nodes = np.loadtxt(path, skiprows=3).reshape(33, 33, 33, 3)[..., ::-1]
    assert np.linalg.det(np.stack(np.gradient(nodes, axis=(0, 1, 2)), axis=-1))[1:-1, 1:-1, 1:-1].min() > 0


@pytest.mark.parametrize("code", MONK_SWATCHES)
def test_the_preferred_colour_keeps_each_monk_tone_its_own(code):
    swatch = np.full((64, 64, 3), srgb.from_hex(code), np.uint8) / 255
    before, after = (
        ns.measure(each, np.ones((64, 64), int)).iloc[0]
        for each in (swatch, ns.fit_correction(swatch).apply(swatch))
    )
    assert after["L"] == pytest.approx(before["L"], abs=0.02)
    assert 0.79 < after["chroma"] / before["chroma"] < 1.26
    assert abs(after["hue"] - 46.1) < (0.5 if before["L"] < 90 else abs(before["hue"] - 46.1))


def test_each_of_a_group_keeps_their_own_tone(portrait):
    group = np.hstack([portrait[:300, 100:350], darker(portrait)[:300, 100:350]])
    cast = relit(group, (1, 0.88, 0.68))
    true, after = tones(group), tones(ns.fit_correction(cast, group).apply(cast))
    assert after[:, 1:] == pytest.approx(true[:, 1:], abs=1.2)
    assert tones(ns.fit_correction(group).apply(group), ns.skin_regions(group))[:, 0] == pytest.approx(
        true[:, 0], abs=0.3
    )
    only = (ns.fit_correction(group, (50, 20, 10), person=2).apply(group) != group).any(axis=2)
    assert (only[:, :250].any(), only[122, 350]) == (False, True)


def test_lightness_moves_only_when_it_is_asked_for(portrait):
    dark = darker(portrait)
    for target in (portrait, portrait[:300, ::-1], (70, 10, 18)):
        kept, matched = (
            tones(ns.fit_correction(dark, target, match_lightness=asked).apply(dark))[0, 0]
            for asked in (False, True)
        )
        assert (kept, matched) == (pytest.approx(tones(dark)[0, 0], abs=0.3), pytest.approx(72, abs=4))
    with pytest.raises(ns.SkinError, match="no lightness"):
        ns.fit_correction(dark, match_lightness=True)


@pytest.mark.parametrize(
    "target", [(70, 14, 16), "70,14,16", " 70, 14, 16 ", "70;14,0;16", "(70 14 16)", "#CEA28F"]
)
def test_a_typed_colour_is_reached_by_degrees(portrait, target):
    half = ns.fit_correction(portrait, target, 0.5)
    assert tones(half.with_strength(1).apply(portrait))[0, 1:] == pytest.approx((14, 16), abs=0.8)
    assert tones(half.apply(portrait))[0] == pytest.approx((half.before + half.target) / 2, abs=0.6)


@pytest.mark.parametrize(
    "target", ["rosy", "1,2", (200, 0, 0), (50, np.nan, 0), None.__class__, np.zeros((9, 9, 3))]
)
def test_a_bad_target_is_refused(portrait, target):
    with pytest.raises(ns.SkinError):
        ns.fit_correction(portrait, target)


@pytest.mark.parametrize("form", [np.uint8, np.uint16, np.float32, np.float64])
def test_shape_type_and_alpha_are_kept_and_strength_0_changes_no_byte(portrait, form):
    white = 1 if np.dtype(form).kind == "f" else np.iinfo(form).max
    picture = (np.dstack([portrait, np.full((512, 512), 200)]) * (white / 255)).astype(form)[:, ::-1]
    correction = ns.fit_correction(picture)
    moved = correction.apply(picture)
    assert (moved.shape, moved.dtype) == (picture.shape, picture.dtype)
    assert np.array_equal(moved[..., 3], picture[..., 3])
    assert (
        np.abs(moved[:, ::-1, :3] / white - ns.fit_correction(portrait).apply(portrait) / 255).mean() < 3e-4
    )
    assert correction.with_strength(0).apply(picture).tobytes() == picture.tobytes()


@given(st.integers(0, 999))
def test_the_kernel_makes_the_move_in_cielab_and_keeps_lightness_at_the_gamuts_edge(seed):
    random = np.random.default_rng(seed)
    pixels, move = random.integers(0, 65536, (1, 700, 3), np.uint16), np.zeros((3, 4))
    move[1:] = random.normal(0, (0.05, 0.05, 0.05, 4), (2, 4))
    move_pixels(pixels, np.ones((1, 700), np.float32), move, codec_for(None, 65535), out := pixels.copy())
    before, after = rgb2lab(pixels), rgb2lab(out)
    is_inside = ((out > 300) & (out < 64700)).all(axis=2)
    assert after[is_inside] == pytest.approx(
        (before + before @ move[:, :3].T + move[:, 3])[is_inside], abs=0.05
    )
    assert after[..., 0] == pytest.approx(before[..., 0], abs=0.03)


def test_a_smooth_surface_gets_no_bands():
    ramp = lab2rgb(np.linspace((45, 14, 20), (70, 12, 17), 600)[None].repeat(64, axis=0)).astype(np.float32)
    steps = np.diff(rgb2lab(ns.fit_correction(ramp).apply(ramp))[32], axis=0)
    assert np.abs(steps).max() < 0.08


def test_a_matte_leaves_out_eyes_and_teeth_and_feathers_and_grows(portrait):
    matte, (face,) = ns.skin_matte(portrait), ns.find_faces(portrait)
    places = np.rint([*face.landmarks[:2], face.landmarks[3:].mean(axis=0)]).astype(int)
    assert (matte[tuple(places.T)].max(), matte[122, 200]) == (0, pytest.approx(1))
    grown, shrunk, soft = (
        ns.skin_matte(portrait, **option) for option in ({"grow": 4}, {"grow": -4}, {"feather": 10})
    )
    assert (shrunk <= matte + 1e-6).all() and (matte <= grown).all()  # noqa: PT018
    assert shrunk.sum() < 0.8 * matte.sum() < 0.7 * grown.sum()
    assert soft.sum() == pytest.approx(matte.sum(), rel=0.01)
    assert np.abs(np.diff(soft)).max() < 0.1


@pytest.mark.parametrize(
    ("words", "name", "white"), [((), "png", 255), (("--bits", 16, "--tiff"), "tif", 65535)]
)
def test_the_command_writes_the_matte(portrait, tmp_path, run, words, name, white):
    for _ in range(2):
        assert run("detect", ns.sample_path(), "--out", tmp_path, "--matte", "--feather", 2, *words)[::2] == (
            0,
            "",
        )
    written = ns.read_image(tmp_path / f"astronaut.png.matte.{name}")[..., 0]
    assert written == pytest.approx(ns.skin_matte(portrait, feather=2) * white, abs=0.51)
