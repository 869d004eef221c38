"""Named entries, with arrays among them, as a zip of JSON and plain numbers."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from bagging_core import limits
from bagging_core.arrays import Array
from bagging_core.errors import InputError

FORMAT, VERSION = "bagging-lab-model", 2
# All arrays of one type lie end to end in one file of the zip.
TYPES = {"float64": "<f8", "float32": "<f4", "int64": "<i8", "int32": "<i4", "bool": "u1"}
HEADER, ENTRIES = "format.json", "model.json"
CONTENTS = (ENTRIES, *(f"{name}.bin" for name in TYPES))
MAX_HEADER_BYTES, MAX_ENTRIES_BYTES, MAX_FILES = 2**12, 2**25, 100
NOT_A_MODEL = "This is not a model that Bagging Lab saved."

Entries = dict[str, Any]


def damaged(cause: str) -> InputError:
    return InputError(f"The model file is damaged or was changed: {cause}.")


def is_archive(content: bytes) -> bool:
    return content.startswith(b"PK")


def pack(entries: Entries) -> bytes:
    files = {name: bytearray() for name in CONTENTS}

    def reference(array: Array) -> Entries:
        kind = array.dtype.name
        if kind == "int64" and np.abs(array).max(initial=0) < 2**31:
            kind = "int32"
        numbers, stored = files[f"{kind}.bin"], array.astype(TYPES[kind], copy=False)
        start = len(numbers) // stored.itemsize
        numbers += stored.tobytes()
        return {"array": kind, "start": start, "shape": array.shape}

    files[ENTRIES] += json.dumps(entries, default=reference, separators=(",", ":")).encode()
    # What could not be loaded is not saved.
    _check_sizes(list(map(len, files.values())))
    header = {"format": FORMAT, "version": VERSION, "sha256": _checksum(files.values())}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in ({HEADER: bytearray(json.dumps(header), "ascii")} | files).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return stream.getvalue()


def unpack(content: bytes) -> Any:
    files, ends = _read_files(content), dict.fromkeys(TYPES, 0)

    def resolved(entry: Entries) -> Any:
        if "array" not in entry:
            return entry
        kind, shape = entry["array"], entry["shape"]
        # No number is used twice, so the model is no larger than its files.
        if entry["start"] != ends[kind] or not all(type(n) is int and n >= 0 for n in shape):
            raise ValueError
        count, stored = math.prod(shape), np.dtype(TYPES[kind])
        array = np.frombuffer(files[f"{kind}.bin"], stored, count, ends[kind] * stored.itemsize)
        ends[kind] += count
        return array.astype(kind, copy=False).reshape(shape)

    try:
        return json.loads(files[ENTRIES], object_hook=resolved)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise damaged(f"{ENTRIES} does not describe its arrays") from error


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            limits.MODEL_MB.check(path.stat().st_size / 2**20, "The model")
            # A pipe has no size to check beforehand.
            return file.read(-1 if path.is_file() else limits.MODEL_MB.value * 2**20 + 1)
    except OSError as error:
        raise InputError(f"The model {path} cannot be read: {error.strerror}.") from error


def _read_files(content: bytes) -> dict[str, bytes]:
    if not content:
        raise InputError("The file is empty. Save or copy the model again.")
    limits.MODEL_MB.check(len(content) / 2**20, "The model")
    # Listing the files of a zip takes many times its size, if they are very many.
    if not is_archive(content) or content.count(b"PK\x01\x02") > MAX_FILES:
        raise InputError(NOT_A_MODEL)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            checksum = _read_header(archive)
            _check_sizes([archive.getinfo(name).file_size for name in CONTENTS])
            files = {name: _read(archive, name) for name in CONTENTS}
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, KeyError),
        *(ValueError, OverflowError, RuntimeError),
    ) as error:
        raise damaged("it is cut short, or cannot be unpacked") from error
    if checksum != _checksum(files.values()):
        raise damaged("its checksum does not match")
    return files


def _read_header(archive: zipfile.ZipFile) -> Any:
    """The checksum, if this is a model of a version that can be read."""
    if HEADER not in archive.namelist() or archive.getinfo(HEADER).file_size > MAX_HEADER_BYTES:
        raise InputError(NOT_A_MODEL)
    header = json.loads(_read(archive, HEADER))
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(NOT_A_MODEL)
    if header.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"The model has version {header.get('version')!r:.20}, and this Bagging Lab reads "
            f"versions up to {VERSION}. Upgrade Bagging Lab to use it."
        )
    return header.get("sha256")


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """No more than the stated size is unpacked, which only these methods make sure of."""
    info = archive.getinfo(name)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(info) as file:
        return file.read(info.file_size)


def _check_sizes(sizes: list[int]) -> None:
    limits.MODEL_MB.check(sum(sizes) / 2**20, "The model")
    if sizes[0] > MAX_ENTRIES_BYTES:
        raise InputError(
            f"The model's names, labels and settings are past the limit of "
            f"{MAX_ENTRIES_BYTES // 2**20} MB."
        )


def _checksum(files: Iterable[bytes | bytearray]) -> str:
    digest = hashlib.sha256()
    for content in files:
        digest.update(content)
    return digest.hexdigest()
