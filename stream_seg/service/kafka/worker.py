"""One member of the consumer group, which runs a task for each partition that it is given.

Tasks outlive a rebalance and a lost membership, as fencing alone keeps them safe. They end with
the session: when the worker leaves, or when one of its topics is deleted, replaced or grows.
"""

import asyncio
import contextlib
import logging
import re
import time
import uuid
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import InvalidSessionTimeoutError

from stream_seg.service.kafka.claims import follow_claims
from stream_seg.service.kafka.clients import OUTAGES, REQUEST_SECONDS
from stream_seg.service.kafka.cluster import REFRESH_SECONDS, Cluster
from stream_seg.service.kafka.failures import refusals, retry, root_cause
from stream_seg.service.kafka.fetch import Fetcher
from stream_seg.service.kafka.task import Context, Session, close_lost_partitions, run_task
from stream_seg.service.kafka.topics import prepare_topics, wait_for_change, wait_for_return
from stream_seg.service.monitoring.health import Health
from stream_seg.service.settings import RefusalError

HANDOVER_SECONDS = 2.5
REJOIN_SECONDS = 3.0  # after a hang every worker joins again, and the first is given everything

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, context: Context, health: Health) -> None:
        self._context, self._health = context, health
        self._connection, self._settings = context.connection, context.settings
        self._cluster = Cluster(context.connection, context.settings.topics)
        self._fetcher, self._probe = Fetcher(self._cluster), self._cluster.probe
        self._session: Session | None = None
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._is_expelled = False
        # Partitions are dealt in the order of members' names, so a rejoin moves none of them.
        self._name = f"stream-seg-{uuid.uuid4().hex[:8]}"

    async def run(self) -> None:
        """Returns after `context.leaving` is set. Raises what waiting cannot mend."""
        try:
            async with asyncio.TaskGroup() as jobs:
                work = jobs.create_task(self._work())
                await self._context.leaving.wait()
                await self._hand_over()
                work.cancel()
        except ExceptionGroup as failures:
            cause = root_cause(failures)
            raise cause from cause.__cause__
        finally:
            self._cluster.close()

    async def _work(self) -> None:
        await retry(self._cluster.refresh, "waiting for Kafka")
        async with asyncio.TaskGroup() as jobs:
            jobs.create_task(self._probe.run())
            jobs.create_task(self._probe.renewing(self._follow_cluster))
            while not self._context.leaving.is_set():
                await retry(self._run_session, "cannot prepare the topics")

    async def _follow_cluster(self) -> None:
        self._cluster.close()  # its connections may be from before a hang
        async with asyncio.TaskGroup() as jobs:
            jobs.create_task(retry(self._keep_in_touch, "waiting for Kafka"))
            jobs.create_task(self._fetcher.run())
            jobs.create_task(self._watch_stalls())

    async def _keep_in_touch(self) -> None:
        with self._health.reporting("kafka", "no broker answers") as is_well:
            while True:
                try:
                    await self._cluster.refresh()
                except RefusalError as error:  # it worked at the start, so it may again
                    raise ConnectionError(error) from None
                is_well(True)
                await asyncio.sleep(REFRESH_SECONDS)

    async def _watch_stalls(self) -> None:
        """A stalled task is told no end offsets, and its lag would seem to stand still."""
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            self._health.log_change()
            with contextlib.suppress(*OUTAGES):
                for number, status in self._health.stalled_partitions().items():
                    source = TopicPartition(self._settings.input_topic, number)
                    status.end = await self._cluster.end_offset(source)

    async def _run_session(self) -> None:
        with self._health.reporting("topics", "a topic is missing or being checked") as is_well:
            topics = await prepare_topics(self._connection, self._settings)
            async with asyncio.timeout(REQUEST_SECONDS):
                while not topics.keys() <= (await self._cluster.refresh()).topics.keys():
                    await asyncio.sleep(0.1)  # the news has yet to reach every broker
            self._context.metrics.input_partitions.set(
                len(topics[self._settings.input_topic].partitions)
            )
            is_well(True)
            session = Session(self._context, self._cluster, self._fetcher, topics, asyncio.Event())
            self._session, self._tasks = session, {}
            claims = self._settings.claims_topic
            follow = partial(
                follow_claims, self._fetcher, claims, topics[claims].id, self._context.metrics
            )
            async with asyncio.TaskGroup() as tasks:
                belong = partial(self._belong, session, tasks)
                jobs = [
                    tasks.create_task(retry(follow, "cannot read claims")),
                    tasks.create_task(retry(belong, "joining the group again")),
                ]
                await wait_for_change(self._cluster, topics, self._settings.input_topic)
                is_well(False)
                await self._hand_over()
                for job in (*jobs, *self._tasks.values()):
                    job.cancel()
        await wait_for_return(self._cluster, topics)

    async def _hand_over(self) -> None:
        """Gives the tasks a moment to save their channels, which spares the next a replay."""
        if self._session:
            self._session.ending.set()
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=HANDOVER_SECONDS)

    async def _belong(self, session: Session, tasks: asyncio.TaskGroup) -> None:
        """Each dead connection would cost the member a session, so after a hang it is replaced."""

        async def be_member() -> None:
            with refusals(on_topics="Read"):  # in here, as outside the error would be in a group
                await self._be_member(session, tasks, is_well)

        with self._health.reporting("group", "it has not joined the consumer group") as is_well:
            await self._probe.renewing(be_member)

    async def _be_member(
        self, session: Session, tasks: asyncio.TaskGroup, is_well: Callable[[bool], None]
    ) -> None:
        settled_at = self._probe.recovered_at + REJOIN_SECONDS
        async with self._member() as member:
            assignment = _Assignment(member)
            pattern = f"^{re.escape(self._settings.input_topic)}$"  # a name would create it
            member.subscribe(pattern=pattern, listener=assignment)
            while True:
                await self._poll(member)
                may_assign = time.monotonic() >= settled_at and not session.ending.is_set()
                if assignment.partitions is not None and may_assign:
                    self._assign(assignment.partitions, session, tasks)
                    assignment.partitions = None
                    is_well(True)
                if self._is_expelled:
                    self._assign(set(), session, tasks)
                    raise ConnectionError("the group has gone on without this worker")

    def _member(self) -> contextlib.AbstractAsyncContextManager[Any]:
        session_ms = int(self._settings.session_timeout * 1000)
        return self._connection.consumer(
            client_id=self._name,
            group_id=self._settings.group,
            auto_offset_reset="latest",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(session_ms // 6, 1000),
            request_timeout_ms=session_ms + int(REQUEST_SECONDS * 1000),  # a join takes a session
            consumer_timeout_ms=1000,
            metadata_max_age_ms=300_000,  # it reads nothing, and each refresh lists every topic
        )

    async def _poll(self, member: Any) -> None:
        try:
            async with asyncio.timeout(2 * (self._settings.session_timeout + REQUEST_SECONDS)):
                await member.getmany(timeout_ms=200)
        except InvalidSessionTimeoutError:
            raise RefusalError(
                f"the broker refuses a --session-timeout of {self._settings.session_timeout:g}; "
                "see its group.min.session.timeout.ms and group.max.session.timeout.ms"
            ) from None

    def _assign(self, partitions: set[int], session: Session, tasks: asyncio.TaskGroup) -> None:
        log.info("assigned partitions", extra={"partitions": sorted(partitions)})
        self._is_expelled = False
        self._health.assign(partitions)
        for number in self._tasks.keys() - partitions:
            self._tasks.pop(number).cancel()
        for number in partitions - self._tasks.keys():
            task = partial(self._run_task, session, number)
            self._tasks[number] = tasks.create_task(
                retry(task, "taking a partition again", partition=number)
            )

    async def _run_task(self, session: Session, number: int) -> None:
        if session.ending.is_set() or not (status := self._health.partitions.get(number)):
            return
        if number not in session.topics[self._settings.input_topic].partitions:
            return  # the input has just grown, and the next session will take it on
        try:
            if status.committed is not None:
                await self._check_membership()
            if number == 0:
                await close_lost_partitions(session)
            await run_task(session, number, status)
        except Exception:
            self._context.metrics.partition_failures.inc()
            raise

    async def _check_membership(self) -> None:
        """A member that was cut off learns late that it is out, and would fence its successors."""
        with contextlib.suppress(*OUTAGES):
            async with asyncio.timeout(REFRESH_SECONDS), self._connection.admin() as admin:
                [described] = await admin.describe_consumer_groups([self._settings.group])
            [(_, _, state, _, _, members, *_)] = described.groups
            self._is_expelled = state == "Stable" and all(m[1] != self._name for m in members)
        if self._is_expelled:
            raise ConnectionError("the group has given it to another worker")


class _Assignment(ConsumerRebalanceListener):  # type: ignore[misc]
    """Only notes the change: aiokafka swallows a listener's errors, and stops heartbeats for it."""

    def __init__(self, member: Any) -> None:
        self._member = member
        self.partitions: set[int] | None = None

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        """Work goes on, as most partitions come back and fencing guards the rest."""
        self.partitions = None

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._member.pause(*assigned)  # the fetcher reads them
        self.partitions = {source.partition for source in assigned}
