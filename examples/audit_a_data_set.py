"""Audit a folder: compare two groups, see a model's errors by tone, and review a doubtful face."""

from pathlib import Path

import napari

import napari_skin as ns

folder = ns.sample_folder("photographs")
names = sorted(path.name for path in folder.glob("*.jpg"))
rows = (f"{name},{'AB'[number % 2]},{'dim' in name}" for number, name in enumerate(names))
Path("known.csv").write_text("\n".join(["image,group,missed", *rows]))

measured = ns.audit(folder, "tones.csv", by="faces", groups="known.csv", score="missed")
print(measured.outcome)
print(ns.summarise_tones(measured).query("against != '' and measure in ('L', 'score')"))

review = ns.open_review("tones.csv")
first, second, *_ = review.table.query("flags != '' and reason == ''").index
review.judge(first, "rejected")
viewer = napari.Viewer()
ns.show_row(viewer, review, second)
napari.run()
review.save()  # takes in whatever was painted
