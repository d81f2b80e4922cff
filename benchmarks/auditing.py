"""An audit's reruns, and its report on many rows.

``python benchmarks/auditing.py FOLDER`` prints how flags and intervals behave on a folder of images and masks instead.
"""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from detection import masked
from harness import note, once, report, report_limit
from PIL import Image
from scipy import ndimage

import napari_skin as ns
from napari_skin.colorimetry import srgb

SKIN_GAINS = {"as it is": (1, 1, 1), "dark skin": (0.26, 0.2, 0.17), "darker skin": (0.12, 0.09, 0.08)}
LIGHT_GAINS = {
    "1 stop under": 0.5,
    "2 stops under": 0.25,
    "1 stop over": 2,
    "warm": (1, 0.7, 0.4),
    "cool": (0.5, 0.75, 1),
}


def run(photographs: Sequence[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        audit = partial(ns.audit, photographs, Path(scratch, "t.csv"))
        first = once(audit)
        report(f"audit again, {len(photographs)} unchanged files", once(audit), "the first run", first)
        measured, random = audit(), np.random.default_rng(0)
        for count in (10_000, 100_000):
            table = measured.table.sample(count, replace=True, random_state=0, ignore_index=True)
            table = table.assign(
                file=(table.index // 2).map(str),
                group=random.integers(0, 8, count).astype(str),
                score=random.random(count),
            )
            write = partial(ns.write_tone_report, replace(measured, table=table), Path(scratch, "large.csv"))
            report_limit(f"table, intervals and report, {count:,} rows", once(write), 20)
            note("  the report", f"{Path(scratch, 'large.html').stat().st_size / 1e6:.1f} MB")


def flags_by_tone(folder: Path) -> None:
    """The same photographs, with only their skin made darker, or with all of the scene lit otherwise."""
    tables, held = [], []
    for image, mask in masked(folder):
        light, skin = (
            srgb.decode(image[..., :3] / 255),
            ndimage.gaussian_filter((mask == 255) * 1.0, 0.7)[..., None],
        )
        gains = {name: 1 + skin * np.subtract(gain, 1) for name, gain in SKIN_GAINS.items()} | LIGHT_GAINS
        for name, gain in gains.items():
            tables.append(
                ns.measure(np.uint8(srgb.encode(light * gain) * 255 + 0.5), by="faces").assign(form=name)
            )
        larger = np.array(Image.fromarray(image).resize((image.shape[1] * 3 // 2, image.shape[0] * 3 // 2)))
        again, first = ns.measure(larger[:, ::-1], by="faces")[::-1].reset_index(), tables[-len(gains)]
        if len(again) == len(first):
            held += (
                again["ita"]
                .between(first["ita_low"], first["ita_high"])[(again["ita"] + first["ita"]).notna()]
                .tolist()
            )
    faces = pd.concat(tables).query("pixels >= 100")
    shares = faces["flags"].str.get_dummies("; ").assign(any=faces["flags"] != "", L=faces["L"], faces=1)
    by_form = shares.groupby(faces["form"].to_numpy(), sort=False)
    print(by_form.mean().assign(faces=by_form.size()).round(2).to_string())
    note(f"ITA of a larger, mirrored copy within the interval, {len(held)} faces", f"{np.mean(held):.0%}")
    note(
        "median width of the interval",
        f"{(faces['ita_high'] - faces['ita_low'])[faces['form'] == 'as it is'].median():.0f} degrees",
    )


if __name__ == "__main__":
    flags_by_tone(Path(sys.argv[1]))
