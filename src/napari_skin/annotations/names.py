"""Which file a name in the user's table means."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from napari_skin.photos.walking import PhotoFile

MISSING = "No photograph has this name."
UNCLEAR = "Several photographs could have this name. Give its folder and its suffix too."

Parts = tuple[str, ...]


def match_names(names: Iterable[str], files: Iterable[PhotoFile]) -> dict[str, PhotoFile | str]:
    """Each name's file, or why it has none.

    A name may lack folders or the suffix, or have the folders of another computer in front. One of its folders
    never contradicts a folder under the one that is measured, so train/a.jpg is not val/a.jpg.
    """
    endings: dict[tuple[int, Parts], list[PhotoFile]] = defaultdict(list)
    for file in files:
        parts = file.path.absolute().parts[1:]
        for looseness, spelt in enumerate(_spellings(parts, (*parts[:-1], file.path.stem))):
            for start in range(len(spelt)):
                endings[looseness, spelt[start:]].append(file)

    def candidates(parts: Parts) -> tuple[list[PhotoFile], int]:
        """And how many of the name's folders went unmatched."""
        for start in range(len(parts)):
            for looseness, spelt in enumerate(_spellings(parts, parts)):
                found = endings.get((looseness, spelt[start:]), [])
                if start or len(found) > 1:
                    whole = [file for file in found if len(file.name.parts) <= len(parts) - start]
                    found = whole if whole or start else found
                if found:
                    return found, start
        return [], 0

    split = {
        name: tuple(p for p in name.replace("\\", "/").split("/") if p not in ("", ".", ".."))
        for name in {*names}
    }
    found = {parts: candidates(parts) for parts in set(split.values())}
    claims: dict[PhotoFile, list[tuple[int, Parts]]] = defaultdict(list)
    for parts, (some, unmatched) in found.items():
        if len(some) == 1:
            claims[some[0]].append((unmatched and len(parts) - unmatched, parts[:unmatched]))

    def answer(parts: Parts) -> PhotoFile | str:
        some, unmatched = found[parts]
        if len(some) != 1:
            return UNCLEAR if some else MISSING
        rivals = [depth for depth, folders in claims[some[0]] if folders != parts[:unmatched]]
        if unmatched and any(depth == 0 or depth >= len(parts) - unmatched for depth in rivals):
            return MISSING
        return some[0]

    return {name: answer(parts) for name, parts in split.items()}


def _spellings(parts: Parts, without_suffix: Parts) -> tuple[Parts, ...]:
    """From the strictest."""
    return parts, _folded(parts), _folded(without_suffix)


def _folded(parts: Parts) -> Parts:
    return tuple(unicodedata.normalize("NFKC", part).casefold() for part in parts)
