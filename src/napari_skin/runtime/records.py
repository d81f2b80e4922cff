"""Validated data, and its JSON files, each of which names its format and version."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from napari_skin.errors import SkinError

Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]

_LARGEST_FILE = 64 << 20


class Frozen(BaseModel):
    """Immutable, validated data."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )

    def as_file(self, noun: str, version: int) -> bytes:
        fields = {"format": f"napari-skin {noun}", "version": version, **self.model_dump(mode="json")}
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


Stored = TypeVar("Stored", bound=Frozen)


def read_stored(
    path: Path, noun: str, version: int, class_of: Callable[[str], type[Stored] | None]
) -> Stored:
    """What `Frozen.as_file` wrote. ``class_of`` is given its field "kind"."""
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise SkinError(f"{path}: not a {noun} file, since it is over {_LARGEST_FILE >> 20} MB.")
        fields: Any = json.loads(path.read_bytes())
    except OSError as error:
        raise SkinError(f"{path}: the {noun} cannot be read ({error.strerror}).") from error
    except (ValueError, RecursionError) as error:
        raise SkinError(f"{path}: the {noun} file is damaged, or is not JSON ({error}).") from error
    if not isinstance(fields, dict) or fields.pop("format", None) != f"napari-skin {noun}":
        raise SkinError(f"{path}: not a napari-skin {noun} file.")
    found, kind = fields.pop("version", None), str(fields.get("kind"))
    if isinstance(found, int) and found > version:
        raise SkinError(f"{path}: saved by a newer napari-skin (format {found}). Upgrade to open it.")
    if found != version or (made := class_of(kind)) is None:
        raise SkinError(f"{path}: the {noun} file is damaged (version {found!r}, kind {kind!r}).")
    try:
        return made.model_validate_json(json.dumps(fields))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or kind
        raise SkinError(f"{path}: the {noun} file is damaged ({where}: {first['msg']}).") from error
