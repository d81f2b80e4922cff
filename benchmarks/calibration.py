"""Finding charts against colour-checker-detection, and what a calibration leaves of the error."""

import itertools
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from colour_checker_detection import detect_colour_checkers_segmentation
from harness import large, megapixels, note, report, seconds

import napari_skin as ns
from napari_skin.colorimetry.science import colour_science

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import spectral
from camera_files import write_dng

LIGHTS = ("D65", "D55", "FL2", "FL7", "FL11")


def real_charts(paths: Sequence[Path]) -> None:
    ours, theirs, errors, found, found_by_peer = [], [], [], 0, 0
    for path in paths:
        image = ns.read_image(path)
        unit = np.float32(image[..., :3] / np.iinfo(image.dtype).max)
        ours.append(seconds(partial(ns.find_chart, image)))
        theirs.append(seconds(partial(detect_colour_checkers_segmentation, unit), 1))
        found_by_peer += bool(len(detect_colour_checkers_segmentation(unit)))
        if ns.find_chart(image):
            found += 1
            errors.append(ns.calibrate(path).error)
    report(
        f"find_chart, {found} of {len(paths)}",
        np.median(ours),
        f"the peer, {found_by_peer}",
        np.median(theirs),
        3,
    )
    note("median error, each patch left out", f"{np.median(errors):.1f} (at most 4.5)")
    report("calibrate, chart found and fitted", seconds(partial(ns.calibrate, image)))


def rendered_scenes() -> None:
    """Four spectra of skin, under each light, at exposures from dim to clipping."""
    forms = {
        "raw": ((0.05, None), (0.3, None), (1.0, None)),
        "8-bit": ((0.15, 0), (0.7, 0), (1.3, 0), (0.4, 0.4), (1.1, 0.4)),
    }
    for (form, exposures), reference in itertools.product(forms.items(), ("auto", "before-2014")):
        errors, apparent = [], []
        for light, (exposure, contrast) in itertools.product(LIGHTS, exposures):
            scene, labels = spectral.scene(spectral.photographed(light) * exposure)
            with tempfile.TemporaryDirectory() as scratch:
                raw = contrast is None
                image = (
                    ns.read_capture(write_dng(Path(scratch, "a.dng"), scene))
                    if raw
                    else spectral.developed(scene, contrast)
                )
            for kept, calibration in ((errors, ns.calibrate(image, reference=reference)), (apparent, None)):
                kept.extend(
                    abs(ns.measure(image, labels, calibration=calibration)["ita"] - spectral.true_ita())
                )
        within = np.mean(np.less_equal(errors, 3))
        figures = f"mean {np.mean(errors):.1f}, most {max(errors):.1f}, {within:.0%} within 3"
        note(f"ITA error, {form}, {reference}", f"{figures} (apparent: {np.nanmean(apparent):.0f})")


def run(photographs: Sequence[Path]) -> None:
    if charts := [path for path in photographs if path.parent.name == "charts"]:
        real_charts(charts)
    rendered_scenes()
    calibration, colour = ns.calibrate(ns.sample_chart()), colour_science()
    for path in large(photographs):
        image = ns.read_image(path)
        report(f"find_chart, none in {megapixels(image)}", seconds(partial(ns.find_chart, image), 1))
        strip = image[: len(image) // 20]

        def peer(strip: np.ndarray = strip) -> np.ndarray:
            light, matrix = colour.cctf_decoding(strip / 255), np.array(calibration.matrix)
            return colour.cctf_encoding(
                colour.apply_matrix_colour_correction(light, matrix, "Finlayson 2015", degree=2)
            )

        report(
            f"apply, {megapixels(image)}",
            seconds(partial(calibration.apply, image)),
            "colour-science",
            20 * seconds(peer, 1),
            2,
        )
        report(
            f"measure, calibrated, {megapixels(image)}",
            seconds(partial(ns.measure, image, calibration=calibration)),
        )
