"""Agent files and checkpoints: arrays in safetensors, under a JSON header. Neither holds code."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import safetensors.numpy

from crib_env.engine.jit import Array
from crib_env.errors import BadFile

Kind: TypeAlias = Literal["agent", "checkpoint", "table"]
VERSIONS: dict[Kind, int] = {"agent": 1, "checkpoint": 1, "table": 1}
AGENT_FILE = "agent.safetensors"
MAX_FILE_BYTES = 1 << 30


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the new one, whatever happens on the way."""
    draft = path.with_name(path.name + ".partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_size(path: Path) -> None:
    if not path.is_file():
        raise BadFile(f"there is no file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadFile(f"{path} is over the limit of {MAX_FILE_BYTES >> 20:,} MB.")


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> int:
    checksum = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        layout = f"{name} {array.dtype} {array.shape}".encode()
        checksum = zlib.crc32(array.tobytes(), zlib.crc32(layout, checksum))
    return checksum


def write_arrays(
    path: Path, kind: Kind, header: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = {"format": kind, "version": VERSIONS[kind], **header}
    text = json.dumps({**header, "checksum": _checksum(header, arrays)})
    write_atomically(path, safetensors.numpy.save(arrays, {"crib-env": text}))


def read_arrays(path: Path, kind: Kind) -> tuple[dict[str, Any], dict[str, Array]]:
    check_size(path)
    try:
        with safetensors.safe_open(path, "np") as file:
            text = (file.metadata() or {}).get("crib-env")
            names = file.keys() if text else []
            arrays = {name: file.get_tensor(name) for name in names}
        header = dict(json.loads(text or "{}"))
    except (safetensors.SafetensorError, ValueError, TypeError, RecursionError) as error:
        raise BadFile(f"{path} is damaged, or is no safetensors file: {error}.") from None
    if header.get("format") != kind:
        found = f"a crib-env {header['format']}" if "format" in header else "not from crib-env"
        raise BadFile(f"{path} is no {kind} file: it is {found}.")
    if header.get("version") != VERSIONS[kind]:
        raise BadFile(
            f"{path} has format version {header.get('version')}, and this crib-env reads "
            f"version {VERSIONS[kind]}. Upgrade crib-env."
        )
    if header.pop("checksum", None) != _checksum(header, arrays):
        raise BadFile(f"{path} is damaged: its checksum is wrong.")
    return header, arrays
