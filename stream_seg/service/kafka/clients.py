"""How to reach the brokers: addresses, TLS and SASL.

An aiokafka client tries its bootstrap servers one after another, and waits out each hung one. So
every client here is started from a broker that has just answered.
"""

import asyncio
import contextlib
import random
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.abc import AbstractTokenProvider
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import (
    IllegalSaslStateError,
    KafkaError,
    SaslAuthenticationFailed,
    UnsupportedSaslMechanismError,
)
from aiokafka.protocol.admin import ApiVersionRequest

from stream_seg.errors import InputError, StreamSegError
from stream_seg.service.kafka.metadata import Address, Metadata, MetadataRequest
from stream_seg.service.settings import BATCH_BYTES, RefusalError

HEAD_START_SECONDS = 0.25  # that one broker is given before the next is asked too
REQUEST_SECONDS = 4.0  # then a client asks again, and finds any new leader or coordinator
PATIENCE_SECONDS = 20.0  # for a client to start, or for a transaction; then it is replaced
CLOSE_SECONDS = 1.0
# A consumer that asks a former leader where to start goes on asking it until its next refresh.
CONSUMER_REFRESH_MS = 10_000

# What a broker that is down, restarting or unreachable looks like.
OUTAGES = (KafkaError, OSError, TimeoutError)
_REFUSALS = (
    IllegalSaslStateError,
    SaslAuthenticationFailed,
    UnsupportedSaslMechanismError,
    ssl.SSLCertVerificationError,
)
_Client: TypeAlias = contextlib.AbstractAsyncContextManager[Any]
_closing: set[asyncio.Future[None]] = set()


class UnreachableError(StreamSegError, ConnectionError):
    """No broker answers."""


@dataclass(frozen=True, kw_only=True)
class Connection:
    bootstrap_servers: str
    security_protocol: str = "PLAINTEXT"
    sasl_mechanism: str = "PLAIN"
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    token_provider: AbstractTokenProvider | None = None
    tls_ca_file: Path | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_key_password: str | None = field(default=None, repr=False)
    _brokers: list[Address] = field(default_factory=list, init=False, repr=False, compare=False)

    async def check(self) -> None:
        """Raises with the cause if no broker answers. aiokafka's clients keep it to themselves."""
        await self.metadata()

    async def metadata(self, topics: Sequence[str] = ()) -> Metadata:
        """Of the brokers and these topics. It creates no topic."""
        return (await self._first_answer(topics))[1]

    def remember(self, metadata: Metadata) -> None:
        """The brokers that the cluster has named will do when the bootstrap servers are down."""
        self._brokers[:] = metadata.brokers.values()

    async def open(self, address: Address) -> Any:
        """A bare connection to one broker."""
        timeout_ms = int(REQUEST_SECONDS * 1000)
        return await create_conn(*address, request_timeout_ms=timeout_ms, **self._security)

    def consumer(self, **options: Any) -> _Client:
        """The broker may create a topic that it is given by name, but not one given by pattern."""
        exact = {"isolation_level": "read_committed", "auto_offset_reset": "none"}
        options.setdefault("metadata_max_age_ms", CONSUMER_REFRESH_MS)
        return self._client(AIOKafkaConsumer, exact | options | {"enable_auto_commit": False})

    def producer(self, **options: Any) -> _Client:
        fixed = {"enable_idempotence": True, "max_batch_size": BATCH_BYTES}
        return self._client(AIOKafkaProducer, options | fixed)

    def admin(self, request_seconds: float = PATIENCE_SECONDS) -> _Client:
        """It retries nothing, so by default it waits longer than the others."""
        options = {"request_timeout_ms": int(request_seconds * 1000)}
        return self._client(AIOKafkaAdminClient, options)

    @contextlib.asynccontextmanager
    async def _client(self, kind: Any, options: dict[str, Any]) -> AsyncIterator[Any]:
        (host, port), _ = await self._first_answer(())
        usual = {
            "bootstrap_servers": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "request_timeout_ms": int(REQUEST_SECONDS * 1000),
        }
        client = kind(**self._security | usual | options)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await client.start()
            yield client
        finally:
            await _stop(client.close if kind is AIOKafkaAdminClient else client.stop)

    async def _first_answer(self, topics: Sequence[str]) -> tuple[Address, Metadata]:
        waiting, asking = self._addresses(), set[asyncio.Future[tuple[Address, Metadata]]]()
        causes: list[BaseException] = []
        try:
            while waiting or asking:
                if waiting:
                    asking.add(asyncio.create_task(self._ask(waiting.pop(0), topics)))
                done, asking = await asyncio.wait(
                    asking, timeout=HEAD_START_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                for asked in done:
                    try:
                        return asked.result()
                    except OUTAGES as error:
                        causes.append(error)
        finally:
            for asked in asking:
                asked.cancel()
        raise self._failure(causes)

    async def _ask(self, address: Address, topics: Sequence[str]) -> tuple[Address, Metadata]:
        with contextlib.closing(await self.open(address)) as socket:
            if self.token_provider:
                # aiokafka takes a refused token for accepted. Only the next request tells.
                answer = await socket.send(ApiVersionRequest())
                if answer.error_code == IllegalSaslStateError.errno:
                    raise SaslAuthenticationFailed("the broker refused the token")
            metadata = Metadata.from_response(await socket.send(MetadataRequest(topics)))
        if not metadata.brokers:
            raise ConnectionError("the cluster is still starting")
        self.remember(metadata)
        return address, metadata

    def _failure(self, causes: list[BaseException]) -> StreamSegError:
        if refusals := [cause for cause in causes if isinstance(cause, _REFUSALS)]:
            return RefusalError(
                f"cannot sign in to Kafka at {self.bootstrap_servers}: "
                f"{describe(refusals[0])}. Check the SASL and TLS options"
            )
        return UnreachableError(
            f"cannot reach Kafka at {self.bootstrap_servers} ({describe(causes[0])}). Check "
            "that it is running, --bootstrap-servers, and whether it needs TLS or SASL"
        )

    def _addresses(self) -> list[Address]:
        """The brokers that the cluster last named, in any order, and then those that were given."""
        try:
            given = [(host, port) for host, port, _ in collect_hosts(self.bootstrap_servers)]
            if all(host.encode("idna") and 0 < port < 65536 for host, port in given):
                return list(dict.fromkeys(random.sample(self._brokers, len(self._brokers)) + given))
        except ValueError:
            pass
        raise InputError(f"--bootstrap-servers is {self.bootstrap_servers!r}; give HOST:PORT,...")

    @cached_property
    def _security(self) -> dict[str, Any]:
        return {
            "client_id": "stream-seg",
            "security_protocol": self.security_protocol,
            "ssl_context": self._tls() if self.security_protocol.endswith("SSL") else None,
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": self.sasl_username,
            "sasl_plain_password": self.sasl_password,
            "sasl_oauth_token_provider": self.token_provider,
        }

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.tls_ca_file)
            if self.tls_cert_file:
                # With no password at all, OpenSSL would stop to ask for one.
                password = self.tls_key_password or ""
                context.load_cert_chain(self.tls_cert_file, self.tls_key_file, password)
        except ssl.SSLError as error:
            raise InputError(
                f"the TLS files cannot be used ({error}). Give PEM files, and the password of an "
                "encrypted key in STREAM_SEG_TLS_KEY_PASSWORD"
            ) from None
        return context


def describe(error: BaseException | None) -> str:
    return "no answer in time" if type(error) is TimeoutError else str(error) or repr(error)


async def _stop(stop: Callable[[], Awaitable[None]]) -> None:
    """With the broker down, stopping blocks until it is back, and cancelling leaks the client."""
    stopping = asyncio.ensure_future(stop())
    _closing.add(stopping)
    stopping.add_done_callback(_closed)
    await asyncio.wait([stopping], timeout=CLOSE_SECONDS)


def _closed(stopping: asyncio.Future[None]) -> None:
    _closing.discard(stopping)
    if not stopping.cancelled():
        stopping.exception()  # a fenced client fails to stop, and there is nothing left to do
