"""napari-skin search"""

import json
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from napari_skin.cli.batches import IndexFile, Overwrite
from napari_skin.cli.index import note_absent_drives
from napari_skin.cli.reporting import complain, print_table, progress_bar, say, wrong_call
from napari_skin.defaults import DEFAULT_METHOD, FACE_MODEL, FRAMINGS, LIMIT, MEMORY, Method, Rank
from napari_skin.errors import SkinError, counted
from napari_skin.photos.suffixes import is_clip

if TYPE_CHECKING:
    from napari_skin.faces.face import Face
    from napari_skin.retrieval.hits import Hit
    from napari_skin.retrieval.index import Index

_FAILURES_NAMED = 5
_MEMORY_HELP = (
    f"Eq. 3's m. By default, {MEMORY['similarity']} for similarity and {MEMORY['scale']} otherwise."
)


def search(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Its index is brought up to date first.")],
    index_file: IndexFile = None,
    like: Annotated[
        Path | None, typer.Option(metavar="PHOTO", help="Its clearest face is the example.")
    ] = None,
    colour: Annotated[
        str | None, typer.Option(metavar="HEX", help="A skin colour as the example: a07e56.")
    ] = None,
    rank: Annotated[
        Rank | None, typer.Option(help="By default, similarity with an example, else count.")
    ] = None,
    faces: Annotated[int | None, typer.Option(metavar="N", min=0, help="Only pictures with N faces.")] = None,
    at_least: Annotated[bool, typer.Option("--at-least", help="N faces or more.")] = False,
    min_similarity: Annotated[float | None, typer.Option(help="Only faces this similar, 0 to 1.")] = None,
    scale_within: Annotated[float | None, typer.Option(help="Only faces within this factor in size.")] = None,
    ita: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="Only this ITA range.")
    ] = None,
    monk: Annotated[
        tuple[int, int] | None, typer.Option(metavar="LOW HIGH", help="Only these Monk tones.")
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|LOW-HIGH", help=f"The largest face: {', '.join(FRAMINGS)}, or such as 0.1-0.3."
        ),
    ] = None,
    nobody: Annotated[bool, typer.Option("--nobody", help="Only pictures with no face and no skin.")] = False,
    skin: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="Only this share of skin, 0 to 1.")
    ] = None,
    subfolder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only pictures under this part of FOLDER.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Taken in or after 2019, 2019-05 or 2019-05-17.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Taken in or before it.")] = None,
    fold: Annotated[
        bool, typer.Option("--fold", help="One hit for each burst, and each shot of a clip.")
    ] = False,
    memory: Annotated[float | None, typer.Option(help=_MEMORY_HELP)] = None,
    method: Annotated[
        Method, typer.Option(help="colour is Avrithis et al.'s face probability.")
    ] = DEFAULT_METHOD,
    model: Annotated[str, typer.Option(metavar="M", help="The skin model to adapt.")] = FACE_MODEL,
    limit: Annotated[int, typer.Option(min=1, help="The most hits to give.")] = LIMIT,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Also write a contact sheet.")
    ] = None,
    copy_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Also copy the hits there, replacing nothing."),
    ] = None,
    tag: Annotated[
        str | None, typer.Option(metavar="WORD", help="Also add this keyword to each hit's XMP sidecar.")
    ] = None,
    overwrite: Overwrite = False,
    update: Annotated[
        bool, typer.Option(help="Take in the folder's changes first, or search the index as it is.")
    ] = True,
) -> None:
    """Find pictures by a face's skin colour, its scale, or the number of faces."""
    if like and colour:
        raise typer.BadParameter("Give --like or --colour, not both.")
    if (
        not (like or colour or ita or monk or size or nobody or skin or subfolder or since or until)
        and faces is None
    ):
        raise typer.BadParameter(
            "Say what to look for, with --like, --colour, --faces, --size or another filter."
        )

    from napari_skin.models.loading import load_model
    from napari_skin.photos.outputs import check_output
    from napari_skin.photos.writing import check_picture_name
    from napari_skin.retrieval.picks import checked_keyword, copy_hits, tag_hits
    from napari_skin.retrieval.query import query_for

    with wrong_call():
        if sheet:
            check_picture_name(sheet)
            check_output(sheet, overwrite=overwrite)
        if copy_to:
            check_output(copy_to / "any", overwrite=True)
        if tag is not None:
            checked_keyword(tag)
    example = _clearest_face(like) if like else colour
    with wrong_call():
        query = query_for(
            example or None,
            rank,
            memory=memory,
            faces=faces,
            at_least=at_least,
            min_similarity=min_similarity,
            scale_within=scale_within,
            ita=ita,
            monk=monk,
            size=_size(size),
            nobody=nobody,
            skin=skin,
            subfolder=subfolder,
            since=since,
            until=until,
            fold=fold,
            method=method,
            model=load_model(model),
        )
    index = _index_of(folder, index_file, update)
    index.warn_unless_whole()
    with wrong_call() if subfolder else nullcontext():
        hits = index.results(query, limit + 1).with_bursts()
    hits, has_more = hits[:limit], len(hits) > limit
    if sheet:
        from napari_skin.retrieval.contact_sheet import write_contact_sheet

        write_contact_sheet(index, hits, sheet, overwrite=overwrite)
    if as_json:
        for line in json.dumps(
            [
                hit.as_row() | ({"burst": [each.as_row() for each in hit.burst]} if fold else {})
                for hit in hits
            ],
            indent=1,
        ).splitlines():
            say(line)
    else:
        _print_hits(hits)
    if has_more and (copy_to or tag):
        complain(f"Note: More pictures match than these {limit:,}. Raise --limit to take them too.")
    try:  # tagged first, so that the copies' sidecars have the keyword too
        if tag is not None:
            complain(f"Tagged {counted(len(tag_hits(hits, tag)), 'file')} as “{tag}”.")
    finally:
        if copy_to:
            complain(f"Copied {counted(len(copy_hits(hits, copy_to)), 'file')} to {copy_to}")


def _size(text: str | None) -> Any:
    with suppress(ValueError):
        return text and tuple(map(float, text.split("-")))
    return text


def _clearest_face(photograph: Path) -> "Face":
    from napari_skin.faces.finding import find_faces
    from napari_skin.photos.reading import read_image

    if faces := find_faces(read_image(photograph)):
        return next((face for face in faces if not face.reason), faces[0])
    raise SkinError(
        f"{photograph}: no face was found. Use another photograph, "
        "give a skin colour with --colour, or click any region in the Find faces widget."
    )


def _index_of(folder: Path, index_file: Path | None, update: bool) -> "Index":
    from napari_skin.retrieval.building import check_folder
    from napari_skin.retrieval.index import Index, index_location
    from napari_skin.retrieval.store import Locked
    from napari_skin.runtime.files import why_unreachable

    path, home = index_location(folder, index_file)
    if not update:
        return Index.open(path, folder=home, check=False)
    if is_new := bool(why_unreachable(path)):
        with wrong_call():
            check_folder(path, home)
        complain(f"{folder} has no index yet, so it is indexed now.")
    try:
        with progress_bar("Indexing") as progress:
            index = Index.build(home, path, progress=progress)
    except SkinError as error:
        if is_new or isinstance(error, Locked):
            raise
        index = Index.open(path, folder=home)  # an unplugged drive or a read-only index can still be searched
        complain(f"Note: The index is searched as it is, since it cannot be brought up to date. {error}")
        return index
    note_absent_drives(index)
    failed = [file for file in index.skipped if file.failed or is_clip(file.path)]
    for file in failed[:_FAILURES_NAMED]:
        complain(f"Skipped {file}")
    if len(failed) > _FAILURES_NAMED:
        complain(f"The command index lists all {counted(len(failed), 'skipped file')}.")
    return index


def _print_hits(hits: "list[Hit]") -> None:
    if not hits:
        say("No picture matches.")
        return
    rows = [
        (
            hit.caption,
            str(hit.faces),
            f"{hit.face.area_share:.1%}" if hit.face else "",
            "" if hit.ita is None else f"{hit.ita:.0f}",
            str(hit.monk or ""),
            str(hit.path) + f" and {len(hit.burst):,} more of its burst" * bool(hit.burst),
        )
        for hit in hits
    ]
    print_table({"score": "<", "faces": ">", "area": ">", "ITA": ">", "Monk": ">", "picture": "<"}, rows)
