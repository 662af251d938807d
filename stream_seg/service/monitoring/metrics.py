"""The Prometheus metrics. An update costs as much as a word, so they are made once a batch."""

import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.metadata import version
from typing import Any, TypeAlias, get_args

import prometheus_client as prometheus

from stream_seg import events
from stream_seg.service.monitoring.channel_metrics import PREFIX, ChannelCollector
from stream_seg.service.processing.channel import Channel
from stream_seg.service.processing.checkpoint import Counts, Output, Transaction
from stream_seg.service.processing.dead_letters import REASONS
from stream_seg.text.message import MessageKind

SCORES_A_TURN = 32  # a sample; in a backlog, observing them all would cost more than scoring

_Reading: TypeAlias = Callable[[], float]
_LATENCY = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
_RESTORE = (0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 30, 120)
_DELAY_WORDS = (0, 10, 20, 30, 50, 75, 100, 125, 150, 175, 200, 250, 400, 700)
_DELAY_SECONDS = (1, 5, 10, 15, 20, 30, 45, 60, 75, 90, 120, 180, 300, 600)
_SCORES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)


class Metrics:
    def __init__(self, channel_labels: int) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=self.registry)
        self._channels = ChannelCollector(channel_labels)
        self.registry.register(self._channels)
        self._scores: list[float] = []
        shared: dict[str, Any] = {"namespace": PREFIX, "registry": self.registry}
        self._define_counters(partial(prometheus.Counter, **shared))
        self._define_gauges(partial(prometheus.Gauge, **shared))
        self._define_histograms(partial(prometheus.Histogram, **shared))

    def _define_counters(self, counter: partial[prometheus.Counter]) -> None:
        messages = counter("messages", "Messages understood, by kind.", ["kind"])
        self._words = counter("words", "Words segmented, repeats removed.")
        self._unknown_words = counter("unknown_words", "Words that the model does not know.")
        self._boundaries = counter("boundaries", "Events committed.", ["status", "reason"])
        self._stories = counter("stories", "Stories whose last part was committed.", ["kind"])
        self._story_words = counter("story_words", "Words in committed story records.")
        self._story_bytes = counter("story_bytes", "The size of committed story records.")
        self._dead_letters = counter("dead_letters", "Dead letters committed.", ["reason"])
        self._state_bytes = counter("state_bytes", "Channel state written.")
        self._resets = counter("channel_resets", "Channels whose state could not be used.")
        self._rebalances = counter("rebalances", "Assignments received from the group.")
        self.partition_failures = counter("partition_failures", "Times a partition was retaken.")
        # A series that is born at 1 shows no increase, and would raise no alert.
        self._messages = {kind: messages.labels(kind) for kind in get_args(MessageKind)}
        for labels in itertools.product(get_args(events.Status), get_args(events.Reason)):
            self._boundaries.labels(*labels)
        for kind in get_args(events.Kind):
            self._stories.labels(kind)
        for reason in REASONS:
            self._dead_letters.labels(reason)

    def _define_gauges(self, gauge: partial[prometheus.Gauge]) -> None:
        self.healthy = gauge("healthy", "1 unless the work has stalled.")
        self.ready = gauge("ready", "1 if it is in the group and its partitions are working.")
        self.input_partitions = gauge("input_partitions", "Partitions that the input topic has.")
        self.writes_stories = gauge("writes_stories", "0 with --no-stories, and otherwise 1.")
        self.split_channels = gauge("split_channels", "Channels speaking on several partitions.")
        self._assigned = gauge("partitions_assigned", "Partitions that the group gave the worker.")
        self._active = gauge("partitions_active", "Partitions that it is working on.")
        self._lag_messages = gauge("lag_messages", "Offsets not yet processed.", ["partition"])
        self._lag_seconds = gauge("lag_seconds", "How far behind it is.", ["partition"])
        self._model = gauge("model_info", "The model and release in use.", ["model", "version"])

    def _define_histograms(self, histogram: partial[prometheus.Histogram]) -> None:
        latency = partial(histogram, buckets=_LATENCY)
        self._processing = latency("processing_seconds", "Time to segment a batch of messages.")
        self._commit = latency("commit_seconds", "Time to write and commit a transaction.")
        self._end_to_end = latency(
            "end_to_end_seconds", "From the deciding message's timestamp to its event's commit."
        )
        self.restore_seconds = histogram(
            "restore_seconds", "Time to fence, restore and replay a partition.", buckets=_RESTORE
        )
        delay = "From a story's first word to the word that decided it."
        self._delay_words = histogram("detection_delay_words", delay, buckets=_DELAY_WORDS)
        self._delay_seconds = histogram("detection_delay_seconds", delay, buckets=_DELAY_SECONDS)
        self._score = histogram("score", "A sample of candidates' probabilities.", buckets=_SCORES)

    def record_model(self, model_id: str) -> None:
        self._model.labels(model_id, version("stream-seg")).set(1)

    def record_assignment(self, lags: Mapping[int, tuple[_Reading, _Reading]]) -> None:
        """Takes the functions that give each partition's lag, in messages and in seconds."""
        self._rebalances.inc()
        self._assigned.set(len(lags))
        for index, gauge in enumerate((self._lag_messages, self._lag_seconds)):
            gauge.clear()
            for partition, functions in lags.items():
                gauge.labels(partition).set_function(functions[index])

    def record_scores(self, words: Any, scores: Any, topicality: Any) -> None:
        if len(self._scores) < SCORES_A_TURN:
            self._scores += scores[:SCORES_A_TURN].tolist()

    def record_turn(self, counts: Counts, seconds: float) -> None:
        self._processing.observe(seconds)
        for kind, count in counts.messages.items():
            if count:
                self._messages[kind].inc(count)
                counts.messages[kind] = 0
        self._words.inc(counts.words)
        if counts.unknown_words or counts.resets:
            self._unknown_words.inc(counts.unknown_words)
            self._resets.inc(counts.resets)
        counts.words = counts.unknown_words = counts.resets = 0
        while self._scores:
            self._score.observe(self._scores.pop())

    def record_commit(self, transaction: Transaction, seconds: float) -> None:
        self._commit.observe(seconds)
        self._state_bytes.inc(sum(len(value or b"") for value in transaction.states.values()))
        for letter in transaction.dead_letters:
            self._dead_letters.labels(letter.rejection.reason).inc()
        for event in transaction.events:
            self._record_event(event)
        if stories := [output.event for output in transaction.stories]:
            self._story_words.inc(sum(story.words for story in stories))
            self._story_bytes.inc(sum(len(output.value) for output in transaction.stories))
            for kind, count in Counter(story.kind for story in stories if story.last).items():
                self._stories.labels(kind).inc(count)

    @contextlib.contextmanager
    def working_on(self, partition: int, channels: Mapping[bytes, Channel]) -> Iterator[None]:
        """A channel's series exist only on the worker that has it."""
        self._channels.partitions[partition] = channels
        try:
            with self._active.track_inprogress():
                yield
        finally:
            if self._channels.partitions.get(partition) is channels:
                del self._channels.partitions[partition]

    def _record_event(self, output: Output[events.Boundary]) -> None:
        channel, boundary, decided_ms = output.channel, output.event, output.event.decided_ms
        self._boundaries.labels(boundary.status, boundary.reason).inc()
        if decided_ms is not None:
            self._end_to_end.observe(max(time.time() - decided_ms / 1000, 0))
        if boundary.status == "confirmed":
            channel.boundaries += 1
            if boundary.delay_seconds is not None:
                self._delay_words.observe(boundary.delay_words)
                self._delay_seconds.observe(boundary.delay_seconds)
