"""Keywords in XMP. A new one is spliced in, so that every other byte of a sidecar stays."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from napari_skin.errors import SkinError

_RDF, _DC = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/dc/elements/1.1/"
_SUBJECT = f"{_DC} subject"
# Where these lists exist, Lightroom, darktable and digiKam read them in its place.
_LISTS = (
    _SUBJECT,
    "http://ns.adobe.com/lightroom/1.0/ hierarchicalSubject",
    "http://www.digikam.org/ns/1.0/ TagsList",
)
_START_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*>""")
EMPTY_XMP = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()


@dataclass
class _Element:
    name: str
    attributes: dict[str, str]
    start: int
    end: int = 0
    """Where its end tag starts."""
    text: str = ""
    children: list["_Element"] = field(default_factory=list)

    def named(self, name: str) -> list["_Element"]:
        return [child for child in self.children if child.name == name]


def keywords_in(xmp: bytes) -> list[str]:
    return [
        item.text
        for subject in _properties(_root(xmp), _SUBJECT)
        for bag in subject.children
        for item in bag.children
    ]


def with_keyword(xmp: bytes, word: str) -> bytes:
    """Raises a `SkinError` for what is not XMP."""
    is_utf8 = not re.match(rb"(?i).{,60}encoding=.(?!utf-8)", xmp)
    text = escape(word).encode("utf-8" if is_utf8 else "ascii", "xmlcharrefreplace")
    own = f'<rdf:Bag xmlns:rdf="{_RDF}"><rdf:li>'.encode() + text + b"</rdf:li></rdf:Bag>"
    for name in _LISTS:
        root = _root(xmp)
        if not (found := _properties(root, name)):
            if name == _SUBJECT:
                xmp = _appended(xmp, root, _description(root, own))
        elif not found[0].children:
            if found[0].text.strip():
                raise SkinError("its keywords are not a list")
            xmp = _appended(xmp, found[0], own)
        elif all(item.text != word for item in found[0].children[0].children):
            bag = found[0].children[0]
            item = b"".join(_tag(xmp, bag)[1].rpartition(b":")[:2]) + b"li>"
            xmp = _appended(xmp, bag, b"<" + item + text + b"</" + item)
    return xmp


def _description(root: _Element, bag: bytes) -> bytes:
    about = next((each.attributes.get(f"{_RDF} about", "") for each in root.children), "")
    start = f' <rdf:Description xmlns:rdf="{_RDF}" xmlns:dc="{_DC}" rdf:about={quoteattr(about)}>'
    return start.encode() + b"<dc:subject>" + bag + b"</dc:subject></rdf:Description>\n "


def _properties(root: _Element, name: str) -> list[_Element]:
    if any(name in description.attributes for description in root.children):
        raise SkinError("its keywords are not a list")
    return [found for description in root.children for found in description.named(name)]


def _tag(xmp: bytes, element: _Element) -> re.Match[bytes]:
    if (tag := _START_TAG.match(xmp, element.start)) is None or b"\0" in tag[0]:
        raise SkinError("it is not UTF-8")
    return tag


def _appended(xmp: bytes, element: _Element, child: bytes) -> bytes:
    if (tag := _tag(xmp, element))[0].endswith(b"/>"):
        return b"".join([xmp[: tag.end() - 2], b">", child, b"</", tag[1], b">", xmp[tag.end() :]])
    return xmp[: element.end] + child + xmp[element.end :]


def _root(xmp: bytes) -> _Element:
    """Its rdf:RDF."""
    parser, path, roots = expat.ParserCreate(namespace_separator=" "), [_Element("", {}, 0)], []

    def start(name: str, attributes: dict[str, str]) -> None:
        path[-1].children.append(element := _Element(name, attributes, parser.CurrentByteIndex))
        path.append(element)

    def end(name: str) -> None:
        (element := path.pop()).end = parser.CurrentByteIndex
        if name == f"{_RDF} RDF":
            roots.append(element)

    def text(data: str) -> None:
        path[-1].text += data

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.buffer_text = True
    try:
        parser.Parse(xmp.rstrip(b"\0"), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise SkinError(f"it is damaged ({error})") from None
    if not roots:
        raise SkinError("it is not XMP")
    return roots[-1]
