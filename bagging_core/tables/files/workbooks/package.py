"""The parts of a zipped Excel workbook, in either of its formats."""

import posixpath
import zipfile
from xml.etree import ElementTree

# A larger part of these kinds holds no styles or names that people made.
_LARGEST_SMALL_PART = 2**25


def small_part(archive: zipfile.ZipFile, name: str) -> bytes:
    """Empty if the workbook lacks it."""
    part = archive.NameToInfo.get(name)
    return archive.read(part) if part and part.file_size <= _LARGEST_SMALL_PART else b""


def elements(content: bytes, path: str) -> list[ElementTree.Element]:
    """Those at a path of tags such as "sheets/sheet", in any namespace."""
    anywhere = "/".join(f"{{*}}{tag}" for tag in path.split("/"))
    return ElementTree.fromstring(content).findall(anywhere) if content else []


def related_parts(archive: zipfile.ZipFile, workbook: str) -> dict[str, str]:
    """The parts that xl/`workbook` refers to, by the names that it has for them."""
    relations = elements(small_part(archive, f"xl/_rels/{workbook}.rels"), "Relationship")
    return {
        x.get("Id", ""): posixpath.join("/xl", x.get("Target", "")).lstrip("/") for x in relations
    }
