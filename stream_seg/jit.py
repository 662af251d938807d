"""Compiles the hot loops with numba, and keeps the machine code between runs.

numba's own cache misses an edit to anything in another file, trusts damaged files, and ignores a
folder that it cannot write to. So each kernel gets a cache folder of its own, which is

- named after the source of its module and of every module of ours that this imports;
- checked against a list of checksums before numba reads it;
- copied to a writable place if it is read-only, as in a container image.
"""

import atexit
import contextlib
import functools
import hashlib
import inspect
import logging
import os
import re
import shutil
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import overload, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

PLAIN_CALLS = 100
_CHECKSUMS = "checksums.txt"
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*|.*))", re.MULTILINE)
_KEPT = "Compiling for this machine. This takes some seconds, and later runs use the result."
_NOT_KEPT = (
    "Compiling for this machine. This takes some seconds at every start, as there is nowhere to "
    "keep the result. Set NUMBA_CACHE_DIR to a folder that can be written."
)
# The last two leave out steps that kernels gain nothing from, and that slow the first run.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_rewrites": True}
_opening = threading.Lock()


def kernel(function: F) -> F:
    """Compile `function` on its first call. Other kernels can call it too.

    It takes no keywords. One that is called often should fill an array and not return it, as
    numba runs Python code to hand over each array.
    """
    if numba.config.DISABLE_JIT:
        return function
    # Now, not at the first call: by then the files may be newer than the code that is running.
    version = _source_digest(function.__module__, Path(inspect.getfile(function)))
    compiled: Any = None
    folder: Path | None = None
    signatures = 0

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled, folder, signatures
        if compiled is None:
            with _opening:
                folder = _open_cache(function, version)
                compiled = _dispatcher(function, folder)
        try:
            return compiled(*arguments)
        except OSError:  # only the cache does I/O, and before the kernel runs: a full disk, say
            compiled, folder = _dispatcher(function, None), None
            return compiled(*arguments)
        finally:
            if folder and len(compiled.overloads) != signatures:
                signatures = len(compiled.overloads)
                _write_checksums(folder)

    overload(call, jit_options=_OPTIONS, strict=False)(lambda *_, **__: function)
    return cast(F, call)


def short_kernel(function: F) -> F:
    """A kernel that takes under a millisecond as plain Python, so a short run need not compile it.

    It is compiled after PLAIN_CALLS calls. If an earlier run has done that, it is used at once.
    """
    compiled, file = kernel(function), Path(inspect.getfile(function))
    name = f"{_stem(function)}-{_source_digest(function.__module__, file)}"
    calls = 0

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal calls
        if not calls and any(_read_checksums(root / name) for root in _kept_roots(file)):
            calls = PLAIN_CALLS
        calls += 1
        return (compiled if calls > PLAIN_CALLS else function)(*arguments)

    return cast(F, call)


def plain_or_compiled(function: F) -> F:
    """An ordinary function that kernels can call too."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def _dispatcher(function: Callable[..., Any], folder: Path | None) -> Any:
    # numba reads these two settings only here, so the host program's own are put back at once.
    config = numba.config
    before = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    try:
        if folder:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), "UserProvidedCacheLocator"
            with contextlib.suppress(RuntimeError):  # it has no source file
                return numba.njit(function, nogil=True, cache=True, **_OPTIONS)
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = before
    return numba.njit(function, nogil=True, **_OPTIONS)


@functools.cache
def _source_digest(module: str, file: Path) -> str:
    digest = hashlib.sha256(f"{numba.__version__} {sys.version}".encode())
    # The packages of ours that it may import from, and the folders that hold them.
    roots = {
        __name__.partition(".")[0]: Path(__file__).parents[1],
        module.partition(".")[0]: file.parents[module.count(".") + (file.stem == "__init__")],
    }
    modules = [module]
    for name in modules:
        if root := roots.get(name.partition(".")[0]):
            source, imported = _read_module(root, name)
            digest.update(source)
            modules += [other for other in imported if other not in modules]
    return digest.hexdigest()[:16]


@functools.cache
def _read_module(root: Path, name: str) -> tuple[bytes, list[str]]:
    """Its source, and each name that it imports. Both are empty if `name` is no module."""
    path = root.joinpath(*name.split("."))
    is_package = path.is_dir()
    try:
        source = (path / "__init__.py" if is_package else path.with_suffix(".py")).read_bytes()
    except OSError:
        return b"", []
    imported = []
    for whole, parent, children in _IMPORT.findall(source.decode()):
        with contextlib.suppress(ImportError):
            base = resolve_name(whole or parent, name if is_package else name.rpartition(".")[0])
            imported += [base, *(f"{base}.{child}" for child in re.findall(r"\w+", children))]
    return source, imported


def _stem(function: Callable[..., Any]) -> str:
    """The name of its cache folder, less the version."""
    file = Path(inspect.getfile(function))
    return f"{file.stem}.{function.__name__}-{zlib.crc32(bytes(file)):08x}"


def _open_cache(function: Callable[..., Any], version: str) -> Path | None:
    """A writable folder with whatever sound files there are for this kernel."""
    file, stem = Path(inspect.getfile(function)), _stem(function)
    name, read_only = f"{stem}-{version}", list[Path]()
    for root, is_kept in _cache_roots(file):
        folder = root / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            sound = _sound_files(folder)
            for damaged in set(_cache_files(folder)) - set(sound):
                damaged.unlink(missing_ok=True)
            for other in read_only:
                sound = sound or _copy_cache(other, folder)
        except OSError:
            read_only.append(folder)
            continue
        if {path.suffix for path in sound} != {".nbi", ".nbc"}:
            _warn_once(_KEPT if is_kept else _NOT_KEPT)
            for stale in set(root.glob(f"{stem}-*")) - {folder}:
                shutil.rmtree(stale, ignore_errors=True)
        return folder
    _warn_once(_NOT_KEPT)
    return None


def _kept_roots(file: Path) -> Iterator[Path]:
    """Where machine code can outlive this process, the best place first."""
    yield Path(numba.config.CACHE_DIR or file.parent / "__pycache__", "kernels")
    with contextlib.suppress(RuntimeError):  # a user with no home
        user = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        yield Path(user, "stream-seg", "kernels")


def _cache_roots(file: Path) -> Iterator[tuple[Path, bool]]:
    """Each place for machine code, and whether it outlives this process."""
    yield from ((root, True) for root in _kept_roots(file))
    if scratch := _scratch_folder():
        yield scratch, False


@functools.cache
def _scratch_folder() -> Path | None:
    for parent in (None, "/dev/shm"):  # a read-only container may have only the second
        with contextlib.suppress(OSError):
            folder = tempfile.mkdtemp(prefix="stream-seg-kernels-", dir=parent)
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            return Path(folder)
    return None


def _cache_files(folder: Path) -> dict[Path, str]:
    """numba's index and data files, each with its line in the list of checksums."""
    lines = {}
    for path in sorted(folder.glob("*/*.nb[ic]")):
        with contextlib.suppress(FileNotFoundError):  # another process has just deleted it
            lines[path] = f"{zlib.crc32(path.read_bytes()):08x} {path.name}\n"
    return lines


def _read_checksums(folder: Path) -> str:
    try:
        return (folder / _CHECKSUMS).read_text("utf8", "replace")
    except OSError:
        return ""


def _write_checksums(folder: Path) -> None:
    # Processes that race here can only cost a later run a compilation.
    with contextlib.suppress(OSError):
        if (listing := "".join(_cache_files(folder).values())) != _read_checksums(folder):
            (folder / _CHECKSUMS).write_text(listing, "utf8")


def _sound_files(folder: Path) -> list[Path]:
    listing = _read_checksums(folder)
    return [path for path, line in _cache_files(folder).items() if line in listing]


def _copy_cache(source: Path, target: Path) -> list[Path]:
    copies = []
    with contextlib.suppress(OSError):
        for path in _sound_files(source):
            copy = target / path.relative_to(source)
            copy.parent.mkdir(exist_ok=True)
            # Renamed last, as another process may be about to read it.
            partial = shutil.copyfile(path, copy.with_suffix(f"{copy.suffix}.{os.getpid()}"))
            copies.append(partial.replace(copy))
    return copies


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger("stream_seg").warning(message)
