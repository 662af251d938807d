"""Tells a real gap in a channel's timestamps from a producer's wrong clock.

A timestamp in the past does no harm, since a channel's time never runs backwards. One that jumps
ahead would look like a silence, so its message waits for evidence, unless the timer has already
seen that much time pass:

- If the next messages return to the old time, the timestamp was wrong, and is ignored.
- If they stay at the new time, the gap is real and may be a silence.
- But it is only a *skew*, and no silence, if the new time is in our own future, or a second
  producer has been that far ahead before, or the old time rests on one doubtful message (the
  channel's first in a backlog, or one stamped well before it came) and the feed's own clock shows
  no gap.
"""

import math
from collections.abc import Sequence
from typing import Literal

import msgspec

from stream_seg.text.message import Cue, Message

JUMP_MS = 30_000  # a longer step, or one longer than the silence timeout, needs evidence
EVIDENCE_MS, EVIDENCE_MESSAGES = 10_000, 200  # of the new time, to believe it

_Verdict = Literal["wait", "wrong", "gap", "skew"]


class TimestampFilter(msgspec.Struct):
    """One channel's time, and what it has learnt of its producers' clocks."""

    silence_ms: float
    time_ms: float
    messages: int = 0  # since one that nothing vouches for
    feed_seconds: float | None = None  # the feed's own clock at the first of them
    wrong_by_ms: float = 0.0  # how far ahead the last wrong timestamp was
    wrong_at_ms: float = 0.0
    wrong_count: int = 0  # of those in a row that were about so far ahead
    expected_ms: float = -math.inf  # the channel's time, by the timer, when its last message came

    @property
    def patience_ms(self) -> float:
        return min(EVIDENCE_MS, self.silence_ms)

    def vet(
        self,
        timestamps: list[float],
        messages: Sequence[Message],
        most: int,
        now_ms: float,
        is_overdue: bool,
    ) -> tuple[int, bool]:
        """Returns how many messages to take now, up to `most`, and whether a skew precedes them.

        It corrects wrong timestamps in place. `is_overdue` says that no more evidence will come.
        """
        jump_ms = JUMP_MS if self.silence_ms > JUMP_MS else self.silence_ms
        first, verdict = timestamps[0], None
        if first < self.time_ms - jump_ms and self.expected_ms > self.time_ms + self.silence_ms:
            timestamps[0] = first = self.expected_ms  # it must not undo a silence that has passed
        if first > self.time_ms + jump_ms and first > self.expected_ms + jump_ms:
            verdict = self._judge(timestamps, messages[0], now_ms, is_overdue)
            if verdict == "wait":
                return 0, False
            if verdict == "wrong":
                timestamps[0] = first = self.time_ms
        is_late = self.time_ms + self.silence_ms < first < self.expected_ms - jump_ms
        if not self.messages or is_late:
            is_on_time = not is_late and abs(now_ms - first) < jump_ms  # our clock vouches for it
            self.messages, self.feed_seconds = int(is_on_time), _feed_seconds(messages[0])
        time, count = first if first > self.time_ms else self.time_ms, 0
        for timestamp in timestamps[:most]:
            if timestamp > time:
                if timestamp > time + jump_ms:
                    break
                time = timestamp
            count += 1
        self.time_ms, self.messages = time, self.messages + count
        return count, verdict == "skew"

    def _judge(
        self, timestamps: list[float], message: Message, now_ms: float, is_overdue: bool
    ) -> _Verdict:
        jump_ms, first = min(JUMP_MS, self.silence_ms), timestamps[0]
        gap, later = first - self.time_ms, timestamps[1 : EVIDENCE_MESSAGES + 1]
        is_familiar = (
            abs(gap - self.wrong_by_ms) < jump_ms
            and self.time_ms - self.wrong_at_ms < self.silence_ms
        )
        is_future = first > now_ms + JUMP_MS
        for timestamp in later:
            if not self.messages and timestamp < first - jump_ms:
                self.time_ms = timestamp
                return "wrong"
            if self.time_ms - jump_ms <= timestamp < self.time_ms + gap / 2:
                self.wrong_count = self.wrong_count * is_familiar + 1
                self.wrong_by_ms, self.wrong_at_ms = gap, self.time_ms
                return "wrong"
            if timestamp >= first + self.patience_ms:
                break
        else:
            if not is_overdue and len(later) < EVIDENCE_MESSAGES:
                return "wait"
            if is_future and not later:
                return "wrong"
        is_known_skew = is_familiar and self.wrong_count > 1
        return "skew" if is_future or is_known_skew or self._had_no_time(message) else "gap"

    def _had_no_time(self, message: Message) -> bool:
        """Whether it is rather the old time that is wrong."""
        before, after = self.feed_seconds, _feed_seconds(message)
        if self.messages != 1 or before is None or after is None:
            return not self.messages
        return 0 < (after - before) * 1000 < min(JUMP_MS, self.silence_ms)


def _feed_seconds(message: Message) -> float | None:
    if not message.items:
        return None
    item = message.items[0]
    return (item.whole if isinstance(item, Cue) else item).start
