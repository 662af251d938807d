"""The model file: safetensors, with a JSON header of our own."""

import functools
import os
import zlib
from pathlib import Path

import msgspec
import safetensors
import safetensors.numpy

from stream_seg.errors import ModelError
from stream_seg.model import delta
from stream_seg.model.arrays import Array, Arrays, require
from stream_seg.model.model import About, Model, checksum
from stream_seg.presets import BUNDLED, PRESETS

FORMAT_VERSION = 1
HEADER_KEY = "stream-seg"
DELTA_SUFFIX = ".delta"


class _Version(msgspec.Struct):
    version: int


class _Header(_Version):
    checksum: int
    about: About


def load_model(model: str | os.PathLike[str] = "live") -> Model:
    """Load a bundled model by its name, or a model file."""
    return _bundled(model) if model in PRESETS else _read(Path(model))


@functools.cache
def _bundled(name: str) -> Model:
    return read_bundled(BUNDLED / f"{name}.model")


def read_bundled(path: Path) -> Model:
    """With the delta beside it, if there is one."""
    changes = path.with_suffix(DELTA_SUFFIX)
    return _read(path, changes if changes.exists() else None)


def _read(path: Path, changes: Path | None = None) -> Model:
    if not path.is_file():
        raise ModelError(f"{path}: no such model file. The bundled models: {', '.join(PRESETS)}")
    try:
        header, arrays = _open(path)
        if changes:
            header, changed = _open(changes)
            arrays = delta.add(arrays, changed)
        require(checksum(arrays) == header.checksum, "it is damaged")
        return Model.from_arrays(arrays, header.about)
    except (safetensors.SafetensorError, msgspec.DecodeError, zlib.error, TypeError) as error:
        raise ModelError(f"{path} is cut off, damaged or not a stream-seg model") from error
    except (ModelError, OSError) as error:
        raise ModelError(f"{path} cannot be used as a model: {error}") from error


def _open(path: Path) -> tuple[_Header, dict[str, Array]]:
    with safetensors.safe_open(path, "numpy") as file:
        header = _header((file.metadata() or {}).get(HEADER_KEY))
        return header, {name: file.get_tensor(name) for name in file.offset_keys()}


def _header(text: str | None) -> _Header:
    if text is None:
        raise ModelError("stream-seg did not write it")
    version = msgspec.json.decode(text, type=_Version).version
    require(version == FORMAT_VERSION, f"its format is version {version}; upgrade stream-seg")
    return msgspec.json.decode(text, type=_Header)


def save_model(model: Model, path: Path) -> None:
    """Readers of `path` see the old file or the whole new one, even after a crash."""
    _write(model, model.arrays(), path)


def save_bundled(model: Model, path: Path, as_delta: bool) -> None:
    """Replaces the file at `path`, or else leaves it and writes the differences beside it."""
    changes = path.with_suffix(DELTA_SUFFIX)
    if as_delta:
        _write(model, delta.subtract(model.arrays(), _open(path)[1]), changes)
    else:
        save_model(model, path)
        changes.unlink(missing_ok=True)


def _write(model: Model, arrays: Arrays, path: Path) -> None:
    header = msgspec.json.encode(_Header(FORMAT_VERSION, model.checksum, model.about)).decode()
    arrays = {name: array.copy(order="C") for name, array in arrays.items()}
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(safetensors.numpy.save(arrays, {HEADER_KEY: header}))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
