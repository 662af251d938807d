"""From true story starts to the words at which they fall."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from stream_seg.errors import InputError, Warn
from stream_seg.events import Kind
from stream_seg.formats.clock import clock, programme_origin
from stream_seg.formats.labels.chapters import Label
from stream_seg.formats.source import log
from stream_seg.text.piece import Piece, word_start
from stream_seg.text.words import count_words, split_words

MARGIN_SECONDS = 60.0  # a label further than this outside the captions belongs to other ones
SAME_SECONDS = 0.01  # as near as a time that was written to a file and read back
RESTART_SECONDS = 60.0
_FIRST_CHAPTER_SECONDS = 1800
RUNS_WITHOUT_LABEL = 50
MARKER = ">>>"


class Alignment(NamedTuple):
    starts: list[int]  # the first word of the second and each later story
    kinds: list[Kind]  # of every story, the first included


def align(placed: dict[int, Label]) -> Alignment:
    """The stories of what `place_labels` gives."""
    kinds: dict[int, Kind] = {0: "story"}
    kinds.update((word, label.kind) for word, label in placed.items())
    return Alignment(list(kinds)[1:], list(kinds.values()))


def place_labels(
    labels: Sequence[Label],
    pieces: Sequence[Piece],
    offset: float = 0.0,
    warn: Warn = log.warning,
    timecode_second: float = 1.0,
) -> dict[int, Label]:
    """Each label under the index of its word, in order. `offset` is added to the labels' times.

    A label's time decides, as that is what people correct. Its word decides where it has no time
    or the text has none, and where the two agree, since many words may share a time.
    """
    is_timed = any(piece.start is not None for piece in pieces)
    if not is_timed and any(label.word is None for label in labels):
        raise InputError("the text has no times, so each label needs the index of its first `word`")
    times = word_times(pieces) if is_timed else []
    count = len(times) or sum(count_words(piece.text) for piece in pieces)
    offset += _missing_origin(labels, offset, times, timecode_second, warn)
    runs = _runs(times)
    placed: dict[int, Label] = {}
    outside = word = 0
    for label in labels:
        time = label.start + offset if label.start is not None and is_timed else None
        found = label.word if label.word is not None and label.word < count else None
        if time is not None and (found is None or abs(times[found] - time) > SAME_SECONDS):
            run = _run_of(time, runs, word)
            found = run.nearest(time) if time <= run.times[-1] + MARGIN_SECONDS else None
        if found is None:
            outside += 1
        else:
            word = found
            placed[word] = label
    distinct = len({(label.start, label.word) for label in labels})
    if 2 * outside > len(labels) or (distinct > 2 and 2 * len(placed) <= distinct):
        raise InputError(_mismatch(labels, offset, times, count))
    if outside:
        warn(f"{outside} label(s) lie after the last caption, and are left out")
    return dict(sorted(placed.items()))


def _missing_origin(
    labels: Sequence[Label], offset: float, times: list[float], second: float, warn: Warn
) -> float:
    """Chapters count from the start of the recording, and its captions may count from 10:00:00."""
    first = next((label.start for label in labels if label.start is not None), None)
    origin = programme_origin(times[0], second) if times else 0.0
    if first is None or not origin or first + offset > _FIRST_CHAPTER_SECONDS:
        return 0.0
    warn(f"the labels count from 0 and the captions from {clock(origin / second)}, which is added")
    return origin


def _mismatch(labels: Sequence[Label], offset: float, times: list[float], count: int) -> str:
    starts = [label.start + offset for label in labels if label.start is not None]
    if not starts or not times:
        last = max(label.word or 0 for label in labels)
        return f"the labels run to word {last}, but the text has {count} words"
    return (
        f"the labels run from {starts[0]:.0f} to {starts[-1]:.0f} s, the captions from "
        f"{times[0]:.0f} to {times[-1]:.0f} s; "
        "check that they belong together, their units, and the offset"
    )


def marker_starts(pieces: Iterable[Piece]) -> list[int]:
    """The words, but the first, that follow a captioner's ">>>"."""
    starts, count, marks = [], 0, ""
    for piece in pieces:
        words, trailing = split_words(piece.text, marks)
        if MARKER in piece.text or MARKER in marks:
            starts += [count + at for at, word in enumerate(words) if _is_marked(word)]
        count, marks = count + len(words), MARKER + " " if MARKER in trailing else ""
    return [start for start in starts if start]


def word_times(pieces: Sequence[Piece]) -> list[float]:
    """The start of every word. A piece with no time takes that of the word before it."""
    first = next((piece.start for piece in pieces if piece.start is not None), None)
    if first is None:
        raise InputError("the text has no times")
    times: list[float] = []
    for piece in pieces:
        count = count_words(piece.text)
        start = piece.start if piece.start is not None else times[-1] if times else first
        end = start if piece.end is None else piece.end
        times += [word_start(start, end, count, at) for at in range(count)]
    if not times:
        raise InputError("it has no words")
    return times


def _is_marked(word: str) -> bool:
    return MARKER in word and not any(map(str.isalnum, word.partition(MARKER)[0]))


class _Run(NamedTuple):
    """The words between two restarts of the clock, in order of time."""

    first: int
    words: list[int]
    times: list[float]

    def nearest(self, time: float) -> int:
        after = bisect_left(self.times, time)
        near = [at for at in (after - 1, after) if 0 <= at < len(self.times)]
        best = min(near, key=lambda at: abs(self.times[at] - time))
        return self.words[bisect_left(self.times, self.times[best])]


def _runs(times: list[float]) -> list[_Run]:
    restarts = [at for at, (a, b) in enumerate(pairwise(times), 1) if b < a - RESTART_SECONDS]
    orders = [
        sorted(range(first, last), key=times.__getitem__)
        for first, last in pairwise([0, *restarts, len(times)])
    ]
    return [_Run(min(words, default=0), words, [times[word] for word in words]) for words in orders]


def _run_of(time: float, runs: list[_Run], after: int) -> _Run:
    """Where clocks restart, labels are in order of play: the next run that has this time."""
    current = bisect_right(runs, after, key=lambda run: run.first) - 1
    for run in runs[current : current + RUNS_WITHOUT_LABEL]:
        within = run.times[0] - MARGIN_SECONDS <= time <= run.times[-1] + MARGIN_SECONDS
        if within and run.nearest(time) >= after:
            return run
    return runs[current]
