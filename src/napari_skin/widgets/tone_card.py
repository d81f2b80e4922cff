"""One region's colour beside its nearest swatches, with the figures that the table has no room for."""

import html
import math
from typing import Any

from napari_skin.tone.palettes import Palette
from napari_skin.tone.scales import MONK_SWATCHES

_LONGEST_NAME = 24


def tone_card(row: Any, palette: Palette | None) -> str:
    """Rich text for a row of a table of `measure`."""
    if math.isnan(row["monk"]):
        return html.escape(row["reason"])
    monk = int(row["monk"])
    swatches = [
        (row["srgb"], f"Label {row['label']}", row["ita_class"]),
        (f"#{MONK_SWATCHES[monk - 1]}", f"Monk {monk}", f"ΔE {row['monk_delta_e']:.1f}"),
    ]
    if palette is not None and row.get("swatch") in palette.names:
        code = palette.codes[palette.names.index(row["swatch"])]
        swatches.append((f"#{code}", row["swatch"][:_LONGEST_NAME], f"ΔE {row['swatch_delta_e']:.1f}"))
    width = 100 // len(swatches)
    patches = "".join(f'<td width="{width}%" bgcolor="{colour}">&nbsp;</td>' for colour, *_ in swatches)
    captions = "".join(
        f'<td align="center"><b>{html.escape(name)}</b> {note}</td>' for _, name, note in swatches
    )
    spread = "Chroma {chroma:.1f}. IQR: L* {L_iqr:.1f}, a* {a_iqr:.1f}, b* {b_iqr:.1f}.".format_map(row)
    if not math.isnan(row["melanin"]):
        spread = "<b>Melanin {melanin:.1f}. Erythema {erythema:.1f}.</b><br>".format_map(row) + spread
    return (
        f'<table width="100%" cellspacing="0" cellpadding="3"><tr>{patches}</tr><tr>{captions}</tr></table>'
        f'<div align="center">{spread}</div>'
    )
