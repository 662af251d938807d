"""The built wheel, installed away from the checkout, read-only, and with no extras."""

import asyncio
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement

from stream_seg.presets import BUNDLED, PRESETS
from tests.harness.rig import free_ports, get, until

ROOT = Path(__file__).parent.parent
# Root writes anywhere, unless it gives that power up.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def required_by(name, extras=()):
    """The names of all that a distribution needs, directly or not."""
    for needed in map(Requirement, distribution(name).requires or []):
        if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield needed.name
            yield from required_by(needed.name, needed.extras)


def link_dependencies(site):
    """Borrowed from this environment, to need no network. An undeclared import then fails."""
    for needed in map(distribution, set(required_by("stream-seg"))):
        for top in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(needed.locate_file(top))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    prefix = folder / "venv"
    venv.create(prefix, symlinks=True)
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin/python", "--quiet"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", *folder.glob("*.whl")], check=True)
    link_dependencies(site_of(prefix))
    subprocess.run(["chmod", "-R", "a-w", prefix], check=True)
    yield prefix
    subprocess.run(["chmod", "-R", "u+w", prefix], check=True)


def site_of(prefix):
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    for file in ROOT.glob("stream_seg/bundled/newscast.*"):
        shutil.copy(file, home)
    return home


@pytest.fixture(scope="module")
def start(prefix, home):
    def installed(*arguments):
        command = [*UNPRIVILEGED, prefix / "bin/stream-seg", *arguments]
        environment = {"HOME": str(home), "PATH": os.defpath}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf8"}
        return subprocess.Popen(command, cwd=home, env=environment, **pipes)

    return installed


@pytest.fixture(scope="module")
def run(start):
    def to_its_end(*arguments, status=0):
        process = start(*arguments)
        ran = subprocess.CompletedProcess(arguments, status, *process.communicate())
        assert process.returncode == status and "Traceback" not in ran.stderr, ran.stderr
        return ran

    return to_its_end


def test_the_first_run_says_that_it_compiles_and_the_second_need_not(run, prefix, home):
    first = run("demo")
    assert "Compiling" in first.stderr and re.search(r"Found \d+ of", first.stdout)
    second = run("segment", "newscast.srt", "--format", "html")
    assert second.stderr == "" and "<article" in second.stdout
    assert list(home.rglob("*.nbi")) and not list(site_of(prefix).glob("stream_seg/**/*.nbi"))


def test_types_are_shipped_and_no_package_called_trainer(prefix):
    assert not (site_of(prefix) / "trainer").exists()
    assert (site_of(prefix) / "stream_seg/py.typed").exists()


def test_it_trains_a_model_and_uses_it(run):
    run("train", "newscast.srt", "-o", "own.model")
    assert len(run("segment", "newscast.srt", "--model", "own.model").stdout.splitlines()) > 5


def test_the_service_starts_and_looks_for_its_broker(start):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*deaf.getsockname())
        with start("serve", "--bootstrap-servers", address, "--metrics-port", "0") as service:
            waits = any("waiting for Kafka" in line for line in service.stderr)
            service.terminate()
            service.communicate()
    assert waits and service.returncode == 0


def test_the_board_serves_its_page_and_a_files_stories(start):
    port = free_ports()
    with start("board", "newscast.srt", "--speed", "0", "--port", str(port)) as board:
        try:
            asyncio.run(until(lambda: "bridge" in get(port, "/api/stories")[1], "a story"))
            status, page = get(port, "/")
        finally:
            board.terminate()
    assert status == 200 and "<script" in page


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_an_install_from_git_has_the_models(tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "wheel", "--no-deps", "--no-index"]
    url = f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "--no-build-isolation", url], cwd=tmp_path, check=True)
    with ZipFile(*tmp_path.glob("*.whl")) as wheel:
        names = [f"{name}.model" for name in PRESETS] + [p.name for p in BUNDLED.glob("*.delta")]
        assert {f"stream_seg/bundled/{name}" for name in names} <= {*wheel.namelist()}


@pytest.mark.parametrize(
    ("arguments", "package"),
    [(["transcript", "a.scc"], "ttconv"), (["demo", "--model", "neural"], "onnxruntime")],
)
def test_a_missing_extra_gives_the_command_that_installs_it(run, home, arguments, package):
    (home / "a.scc").write_text("Scenarist_SCC V1.0\n\n00:00:01:00\t9425 9425 c8e9\n")
    assert re.search(f"pip install .*'{package}>=", run(*arguments, status=1).stderr)
