"""The kernels' cache, in real processes, on a small package of kernels."""

import os
import subprocess
import sys

import numba
import pytest

from stream_seg.jit import PLAIN_CALLS, kernel
from tests.test_install import ROOT, UNPRIVILEGED

SOURCES = {
    "__init__": "",
    "constants": "STEP = 1\n",
    "unrelated": "",
    "inner": """
from stream_seg.jit import kernel
from toy import (
    constants,
)

@kernel
def step(x):
    return x + constants.STEP
""",
    "outer": """
from stream_seg.jit import kernel
from toy.inner import step

@kernel
def twice(x):
    return step(step(x))
""",
}
# Only plain Python keeps a bit that is shifted past the 64th, so the result shows which ran.
SHORT = """
from stream_seg.jit import short_kernel

@short_kernel
def twice(x):
    high = 1 << 62
    return x + 2 + (high << 2 != 0)
"""
# Prints the result for two signatures, and whether numba's compiler really ran.
PROGRAM = """
from numba.core.event import install_recorder
from toy.outer import twice
{before}
with install_recorder("numba:compile") as recorder:
    print(twice(10), int(twice(10.0)), bool(recorder.buffer))
"""


class Toy:
    def __init__(self, folder):
        self.folder, self.package = folder, folder / "site/toy"
        self.package.mkdir(parents=True)
        for name, source in SOURCES.items():
            (self.package / f"{name}.py").write_text(source)
        for name in ("home", "tmp"):
            (folder / name).mkdir()

    def run(self, before=""):
        """The result, and whether it compiled. It says so exactly when it does."""
        environment = {
            "HOME": str(self.folder / "home"),
            "TMPDIR": str(self.folder / "tmp"),
            "PYTHONPATH": os.pathsep.join([str(self.package.parent), str(ROOT)]),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PATH": os.defpath,
        }
        command = [*UNPRIVILEGED, sys.executable, "-c", PROGRAM.format(before=before)]
        ran = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        result, as_float, compiled = ran.stdout.split()
        assert result == as_float
        assert ran.stderr.count("Compiling") == (compiled == "True")
        self.notice = ran.stderr
        return int(result), compiled == "True"

    def edit(self, name, old, new):
        (self.package / f"{name}.py").write_text(SOURCES[name].replace(old, new))

    def chmod(self, mode):
        subprocess.run(["chmod", "-R", mode, self.package, self.folder / "home"], check=True)


@pytest.fixture
def toy(tmp_path):
    toy = Toy(tmp_path)
    assert toy.run() == (12, True)
    yield toy
    toy.chmod("u+w")


def test_an_edit_to_whatever_a_kernel_uses_compiles_it_again_and_no_other_edit_does(toy):
    toy.edit("unrelated", "", "NEW = 1")
    assert toy.run() == (12, False)
    toy.edit("inner", "x +", "x -")
    # The files change again under a process that has imported them, as in a `git pull`.
    assert toy.run(f"open({str(toy.package / 'constants.py')!r}, 'w').write('STEP = 3')") == (
        8,
        True,
    )
    assert toy.run() == (4, True)
    assert len(list(toy.package.rglob("*.nbi"))) == 1


def test_a_damaged_cache_heals(toy):
    for pattern, damage in [
        ("*.nbi", lambda content: b""),
        ("*.nbc", lambda content: content[:2000] + bytes(200) + content[2200:]),
        ("checksums.txt", lambda content: b"\xff" * 9),
    ]:
        for file in toy.package.rglob(pattern):
            file.write_bytes(damage(file.read_bytes()))
        assert toy.run() == (12, True)
    assert toy.run() == (12, False)


def test_a_read_only_cache_is_used_and_the_notice_is_true_where_nothing_can_be_kept(toy):
    assert "later runs" in toy.notice
    toy.chmod("a-w")
    assert toy.run() == (12, False)
    toy.chmod("u+w")
    toy.edit("constants", "1", "2")
    toy.chmod("a-w")
    assert toy.run() == (14, True)
    assert "at every start" in toy.notice and "NUMBA_CACHE_DIR" in toy.notice
    assert not list((toy.folder / "tmp").iterdir())


def test_a_cache_that_cannot_be_saved_does_not_stop_the_run(toy):
    toy.edit("constants", "1", "2")
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert toy.run(full_disk) == (14, True)


def test_a_short_kernel_is_compiled_only_after_many_calls_and_then_kept(toy):
    (toy.package / "outer.py").write_text(SHORT)
    assert toy.run() == (13, False)
    assert toy.run(f"[twice(1) for _ in range({PLAIN_CALLS})]") == (12, True)
    assert toy.run() == (12, False)


@kernel
def _double(x):
    return 2 * x


def test_a_host_program_keeps_its_own_numba(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert _double(2) == 4
    assert (str(tmp_path), "") == (numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES)
    made = {}
    exec("def triple(x): return 3 * x", made)
    assert numba.njit(made["triple"])(2) == 6
