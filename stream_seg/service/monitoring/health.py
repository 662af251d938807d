"""/healthz, /readyz and /metrics, from a thread that still answers when the work has stalled."""

import asyncio
import contextlib
import logging
import math
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from stream_seg.errors import InputError
from stream_seg.service.engine import on_engine
from stream_seg.service.monitoring.metrics import Metrics

BEAT_SECONDS = 1.0
LATE_SECONDS = 1.5  # a task that works is heard from more often, even with nothing to read
STALLED_SECONDS = 5.0

log = logging.getLogger(__name__)


class PartitionStatus:
    """How far an assigned partition has got. It outlives the tasks, so it shows their failures."""

    def __init__(self) -> None:
        self.end = 0
        self.committed: int | None = None  # unknown until it has been restored
        self.last_timestamp = time.time()
        self._position = self._furthest = self._to_pass = 0
        self._is_behind = False
        self._ends: deque[tuple[int, float]] = deque()  # not yet reached, and since when
        self._waiting_since = self._asked = math.inf
        self._worked_at, self._has_worked = time.monotonic(), False

    def note_restore(self, done: int) -> None:
        """A task that fails again and again works in between, so it must pass the last one."""
        is_new_topic = done < (self.committed or 0)
        self.committed, self._to_pass = done, 0 if is_new_topic else self._furthest
        self._furthest = self._to_pass
        self._ends.clear()
        self._position = 0
        self._reach(done)

    def note_turn(self, position: int, commit_seconds: float, has_output: bool = False) -> None:
        """Messages lag until their output is committed. Reading is no progress if that hangs."""
        self._furthest = max(position, self._furthest)
        if not (has_output or commit_seconds):
            self._reach(position)
        if commit_seconds < LATE_SECONDS:
            self._note_work()

    def note_commit(self, done: int, position: int = 0) -> None:
        self.committed = done
        self._reach(position)
        self._note_work()

    def note_end(self, end: int, asked: float, position: int, oldest: float = math.inf) -> None:
        """Notes the end of the log at the time `asked`, as a batch is read up to `position`.

        `oldest` is the batch's first timestamp. It is believed only as far as our own clock allows:
        what is new came after the last look at the end, and before this one.
        """
        if end > (self._ends[-1][0] if self._ends else self._position):
            self._ends.append((end, min(asked, max(oldest, self._asked))))
            self._waiting_since = self._ends[0][1]
        # A live partition is always a little short of its newest end, but not of the last.
        self._is_behind, self.end, self._asked = position < self.end, end, asked

    def idle_seconds(self) -> float:
        seconds = time.monotonic() - self._worked_at
        return seconds if seconds > LATE_SECONDS else 0.0

    def is_stalled(self) -> bool:
        return not self._has_worked or self.idle_seconds() > STALLED_SECONDS

    def lag_messages(self) -> float:
        reached = self.committed if self.is_stalled() else self._position
        return 0 if reached is None else max(self.end - reached, 0)

    def lag_seconds(self) -> float:
        """Messages that have been read may still be waiting, as for a slow model."""
        age = time.time() - self.last_timestamp if self._is_behind else 0
        return max(age, time.time() - self._waiting_since, self.idle_seconds())

    def _reach(self, position: int) -> None:
        self._position = max(position, self._position)
        while self._ends and self._ends[0][0] <= self._position:
            self._ends.popleft()
        self._waiting_since = self._ends[0][1] if self._ends else math.inf

    def _note_work(self) -> None:
        if (self.committed or 0) >= self._to_pass:
            self._worked_at, self._has_worked = time.monotonic(), True


class Health:
    def __init__(self, metrics: Metrics, stall_timeout: float) -> None:
        self.partitions: dict[int, PartitionStatus] = {}
        self._metrics, self._stall_timeout = metrics, stall_timeout
        self._beat: float | None = None  # loading a model may take long, and is no stall
        self._problems = dict.fromkeys(("kafka", "topics", "group"), "it is starting")
        self._was_ready = False
        self._metrics_app = make_wsgi_app(metrics.registry)
        metrics.healthy.set_function(self.is_alive)
        metrics.ready.set_function(self.is_ready)

    def is_alive(self) -> bool:
        return self._beat is None or time.monotonic() - self._beat < self._stall_timeout

    def is_ready(self) -> bool:
        return not self.problem()

    def problem(self) -> str:
        """The first reason why the worker is not ready, or nothing."""
        if not self.is_alive():
            return "its work has stalled"
        if problem := next(filter(None, self._problems.values()), ""):
            return problem
        stalled = sorted(self.stalled_partitions())
        return f"partitions {stalled} are being restored or have stalled" if stalled else ""

    def stalled_partitions(self) -> dict[int, PartitionStatus]:
        return {number: status for number, status in self.partitions.items() if status.is_stalled()}

    @contextlib.contextmanager
    def reporting(self, part: str, problem: str) -> Iterator[Callable[[bool], None]]:
        """The part has this problem, but for the time that the code inside says it is well."""

        def set_well(is_well: bool) -> None:
            self._problems[part] = "" if is_well else problem

        set_well(False)
        try:
            yield set_well
        finally:
            set_well(False)

    def assign(self, numbers: set[int]) -> None:
        # A new dict, as the server's thread may be reading the old one.
        self.partitions = {n: self.partitions.get(n) or PartitionStatus() for n in numbers}
        lags = {n: (s.lag_messages, s.lag_seconds) for n, s in self.partitions.items()}
        self._metrics.record_assignment(lags)

    def log_change(self) -> None:
        problem = self.problem()
        if not problem and not self._was_ready:
            log.info("ready")
        elif problem and self._was_ready:
            log.warning("not ready", extra={"cause": problem})
        self._was_ready = not problem

    async def beat(self) -> None:
        """Each beat goes through both the event loop and the engine's thread."""
        while True:
            self._beat = time.monotonic()
            await on_engine(int)
            await asyncio.sleep(min(BEAT_SECONDS, self._stall_timeout / 4))

    @contextlib.contextmanager
    def serving(self, host: str, port: int) -> Iterator[int]:
        """Yields the port, which the system chooses if `port` is 0."""
        kind = _Server6 if ":" in host else _Server
        try:
            server = make_server(host, port, self._answer, kind, _Handler)
        except OSError as error:
            raise InputError(
                f"cannot serve metrics on {host}:{port} ({error.strerror}); "
                "give another --metrics-port or --metrics-host"
            ) from None
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        with server:
            try:
                yield server.server_port
            finally:
                server.shutdown()

    def _answer(self, request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return self._metrics_app(request, respond)  # type: ignore[no-any-return]
        check = {"/healthz": self.is_alive, "/readyz": self.is_ready}.get(path)
        status = (
            "404 Not Found" if not check else "200 OK" if check() else "503 Service Unavailable"
        )
        respond(status, [("Content-Type", "text/plain")])
        reason = f": {self.problem()}" if status.startswith("503") else ""
        return [f"{status}{reason}\n".encode()]


class _Server(ThreadingWSGIServer):
    def handle_error(self, *_: Any) -> None:
        """A client that hangs up is not worth a traceback in the log."""


class _Server6(_Server):
    address_family = socket.AF_INET6


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass
