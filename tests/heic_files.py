"""Writes a HEIC file as a phone does, since pi-heif only reads them: Display P3, stored on its side."""

import re
import struct
from fractions import Fraction

import av
import numpy as np
import oracles
from photo_files import quantised


def box(kind, *parts):
    body = b"".join(parts)
    return struct.pack(">I", 8 + len(body)) + kind + body


def write_heic(path, scene, in_stream=None):
    """With ``in_stream``, more options for x265, only the stream says what the colours are."""
    sideways = np.rot90(quantised(oracles.in_space(scene / 255, "Display P3"))).copy()
    height, width = sideways.shape[:2]
    encoder = av.CodecContext.create("libx265", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = (
        width,
        height,
        "yuvj444p",
        Fraction(1, 25),
    )
    encoder.options = {"x265-params": ":".join(filter(None, ["lossless=1:log-level=none", in_stream]))}
    if in_stream is not None:
        encoder.color_primaries, encoder.color_trc, encoder.colorspace = 12, 13, 6
    frame = av.VideoFrame.from_ndarray(sideways).reformat(format="yuvj444p")
    stream = b"".join(bytes(packet) for packet in [*encoder.encode(frame), *encoder.encode(None)])
    units = [unit for unit in re.split(b"\0?\0\0\1", stream) if unit]
    settings = [struct.pack(">BHH", u[0] >> 1, 1, len(u)) + u for u in units if 32 <= u[0] >> 1 <= 34]
    picture = b"".join(struct.pack(">I", len(u)) + u for u in units if u[0] >> 1 < 32)
    properties = (
        box(
            b"hvcC",
            bytes([1, 4, *[0] * 10, 90, 240, 0, 252, 255, 248, 248, 0, 0, 15, len(settings)]),
            *settings,
        ),
        box(b"ispe", struct.pack(">III", 0, width, height)),
        box(b"colr" if in_stream is None else b"free", b"nclx", struct.pack(">HHHB", 12, 13, 6, 128)),
        box(b"irot", bytes([3])),
    )
    kind = box(b"ftyp", b"heic", bytes(4), b"mif1heic")

    def header(offset):
        return kind + box(
            b"meta",
            bytes(4),
            box(b"hdlr", bytes(8), b"pict", bytes(13)),
            box(b"pitm", struct.pack(">IH", 0, 1)),
            box(b"iloc", struct.pack(">IBBHHHHII", 0, 0x44, 0, 1, 1, 0, 1, offset, len(picture))),
            box(
                b"iinf", struct.pack(">IH", 0, 1), box(b"infe", struct.pack(">IHH", 2 << 24, 1, 0), b"hvc1\0")
            ),
            box(
                b"iprp",
                box(b"ipco", *properties),
                box(b"ipma", struct.pack(">IIHB4B", 0, 1, 1, 4, 129, 2, 3, 132)),
            ),
        )

    path.write_bytes(header(len(header(0)) + 8) + box(b"mdat", picture))
