"""Agent files, checkpoints and tables: safetensors arrays under a JSON header. None holds code."""

import contextlib
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
import safetensors.numpy

from crib_env.engine.jit import Array
from crib_env.errors import BadFile

type Kind = Literal["agent", "checkpoint", "table"]
VERSIONS: dict[Kind, int] = {"agent": 2, "checkpoint": 2, "table": 1}
AGENT_FILE = "agent.safetensors"
ONNX_FILE = "agent.onnx"  # in its place, in a run that trains a network of the user's own
DRAFT_SUFFIX = ".partial"
MAX_FILE_BYTES = 8 << 30
MAX_HEADER_BYTES = 100_000_000  # safetensors' own limit


class Contents(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, Array]


# From a format version to the step that turns it into the next. Without a step, nothing changed.
type Migrations = Mapping[int, Callable[[Contents], Contents]]


def migrated(contents: Contents, migrations: Migrations) -> Contents:
    """What a file of any version holds, as today's version would hold it."""
    kind, version = contents.header["format"], contents.header["version"]
    for step in range(version, VERSIONS[kind]):
        if step in migrations:
            contents = migrations[step](contents)
    return Contents(contents.header | {"version": VERSIONS[kind]}, contents.arrays)


def check_writable(path: Path) -> None:
    """For a long job to call before it begins."""
    if path.exists() and not path.is_file():
        raise BadFile(f"cannot write {path}: it is a folder or a device.")
    if not path.parent.is_dir():
        raise BadFile(f"cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.resolve().parent, os.W_OK):
        raise BadFile(f"cannot write {path}: its folder is read-only.")


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A new, empty file that takes the place of `path` if the block ends well.

    Whatever happens on the way, and whoever else is writing, `path` is one whole file.
    """
    check_writable(path)
    path = path.resolve()  # a link stays a link
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}{DRAFT_SUFFIX}")
    draft.touch(exist_ok=False)
    try:
        if path.exists():
            shutil.copymode(path, draft)
        mode = draft.stat().st_mode
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.chmod(mode)  # a library may have put a private file of its own in the draft's place
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with drafted(path) as draft:
        draft.write_bytes(content)


def check_fits(what: object, size: int) -> None:
    """Refuse a size in bytes that no file may have."""
    if size > MAX_FILE_BYTES:
        limit = f"{MAX_FILE_BYTES >> 20:,} MB"
        raise BadFile(f"{what} takes {size >> 20:,} MB, which is over the limit of {limit}.")


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Read everything through this one handle, which stays on its file if that is replaced."""
    if not path.is_file():
        raise BadFile(f"there is no file {path}.")
    with path.open("rb") as file:
        check_fits(path, os.fstat(file.fileno()).st_size)
        yield file


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> int:
    checksum = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        layout = f"{name} {array.dtype} {array.shape}".encode()
        checksum = zlib.crc32(array.data, zlib.crc32(layout, checksum))
    return checksum


def _read_header(file: BinaryIO) -> dict[str, Any]:
    """Ours, from the metadata of safetensors' own: eight bytes of length, and then JSON."""
    length = int.from_bytes(file.read(8), "little")
    if length > MAX_HEADER_BYTES:
        raise ValueError("its header is too long")
    metadata = dict(dict(json.loads(file.read(length))).get("__metadata__", {}))
    return dict(json.loads(metadata.get("crib-env", "{}")))


def write_arrays(
    path: Path, kind: Kind, header: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    """Write a file that `read_arrays` will accept, or else leave `path` as it was."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    check_fits(path, sum(array.nbytes for array in arrays.values()))
    # The checksum is of the header as it will be read, when its keys have all become text.
    header = json.loads(json.dumps({"format": kind, "version": VERSIONS[kind], **header}))
    text = json.dumps({**header, "checksum": _checksum(header, arrays)})
    with drafted(path) as draft:
        try:
            safetensors.numpy.save_file(arrays, draft, {"crib-env": text})
        except safetensors.SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from None
        check_fits(path, draft.stat().st_size)


def read_arrays(path: Path, kind: Kind) -> Contents:
    """A file as it was written, in this format version or an earlier one. See `migrated`."""
    with opened(path) as file:
        with _blamed_on(path):
            header = _read_header(file)
        if header.get("format") != kind:
            found = f"a crib-env {header['format']}" if "format" in header else "not from crib-env"
            raise BadFile(f"{path} is no {kind} file: it is {found}.")
        version = header.get("version")
        if type(version) is not int or not 1 <= version <= VERSIONS[kind]:
            raise BadFile(
                f"{path} has format version {version}, and this crib-env reads up to "
                f"version {VERSIONS[kind]}. Upgrade crib-env."
            )
        file.seek(0)
        with _blamed_on(path):  # not through a memory map, which crashes if the file is cut short
            arrays = safetensors.numpy.load(file.read())
    if header.pop("checksum", None) != _checksum(header, arrays):
        raise BadFile(f"{path} is damaged: its checksum is wrong.")
    return Contents(header, arrays)


@contextlib.contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError, RecursionError) as error:
        raise BadFile(f"{path} is damaged, or is no safetensors file: {error}.") from None
