"""Gathers a stream's decided words into lines, and the lines into stories."""

import math
import re
from itertools import pairwise, repeat
from typing import Any, Self

import msgspec
import numpy as np

from stream_seg.engine import schema
from stream_seg.engine.decisions import Decider
from stream_seg.engine.snapshot import converted
from stream_seg.engine.timeline import END, START, TIMESTAMP, known_ms
from stream_seg.events import Boundary, Line, Story, Summary
from stream_seg.jit import kernel
from stream_seg.model.arrays import Array
from stream_seg.model.candidates import SPLITTER_LAG
from stream_seg.text.codes import CANDIDATE, SENTENCE, UNPUNCTUATED, Codes
from stream_seg.text.words import join_words

LONGEST_LINE = 60  # words
CUT_LINE = 40  # a line that would be longer is cut here

_GUESSED = UNPUNCTUATED | CANDIDATE  # a sentence start in text with no punctuation
# Punctuation that stood alone is held by the next word, but belongs to the line before.
_closing = re.compile(r"(?:(?:[.,;:!?…)\]”']+|--+) )+").match


class StoryAssembler:
    """The text of the open story that is in no record yet.

    Words from `first_word` to `next_word` are in `lines`. Later ones are still in the engine.
    """

    __slots__ = (
        *("_complete", "_end_ms", "_given", "_later_metas", "_meta", "_part"),
        *("boundary", "first_word", "lines", "next_word"),
    )

    def __init__(self) -> None:
        self.first_word = self.next_word = 0
        self.lines: list[Line] = []
        self.boundary: Boundary | None = None  # the one that opened the story
        self._given = self._part = 0
        self._complete = True
        self._end_ms: int | None = None
        self._meta: dict[str, Any] | None = None
        self._later_metas: dict[int, dict[str, Any]] = {}

    def set_meta(self, word: int, meta: dict[str, Any]) -> None:
        """It holds from this word until the next one is set."""
        if word == self.first_word and not self._part:
            self._meta = meta
        elif meta != next(reversed(self._later_metas.values()), self._meta):
            self._later_metas[word] = meta

    def add_lines(self, decider: Decider, last: int, is_end: bool = False) -> None:
        """Takes the whole lines before `last` and, if it is an end, the rest as a line too."""
        window, timeline, first = decider.window, decider.timeline, self.next_word
        # Only those guesses at a sentence start count that later words cannot change.
        settled = last - SPLITTER_LAG
        last = last if is_end else settled
        if len(self._later_metas) > 1:
            for word in [word for word in self._later_metas if word <= last][:-1]:
                del self._later_metas[word]
        if last <= first:
            return
        window.settle(ended=False)
        codes = window.context.codes[first - window.origin : last - window.origin]
        rows, found = timeline.rows[first - timeline.first :], np.empty((4, len(codes)))
        if not (count := _find_lines(codes, rows, settled - first, is_end, found)):
            return
        ends, starts, finishes, timestamps = found[:, :count].tolist()
        edges = [0, *map(int, ends)]
        self.lines += map(
            Line,
            self._texts(window.spelt(first, first + edges[-1] + 1), edges),
            [time if time == time else None for time in starts],
            [time if time == time else None for time in finishes],
            [int(time) if time == time else None for time in timestamps],
            (timeline.speaker_of(first + at) for at in edges)
            if timeline.speakers
            else repeat(None),
        )
        self.next_word = first + edges[-1]
        self._end_ms = known_ms(timeline.timestamp_of(self.next_word - 1))

    def take_part(self, summary: Summary) -> Story:
        """The lines so far, as a part of a story that goes on."""
        part = self._record(summary, None, is_last=False)
        self._part += 1
        return part

    def close(self, decider: Decider, boundary: Boundary, marks: str = "") -> Story:
        """The story, or its last part. `marks` is text with no letter that follows its words."""
        self.add_lines(decider, boundary.word, is_end=True)
        if marks := marks.rstrip():
            line = self.lines.pop() if self.lines else Line("", timestamp_ms=self._end_ms)
            text = join_words([line.text, marks]).lstrip()
            self.lines.append(msgspec.structs.replace(line, text=text))
        story = self._record(boundary.ended, boundary.id, is_last=True)
        for word in [word for word in self._later_metas if word <= boundary.word]:
            self._meta = self._later_metas.pop(word)
        self.boundary, self._part, self._complete = boundary, 0, True
        return story

    def _texts(self, words: list[str], edges: list[int]) -> list[str]:
        words[0], self._given = words[0][self._given :], 0
        for at in edges[1:]:
            if at < len(words) and " " in words[at] and (closing := _closing(words[at])):
                words[at - 1] += " " + closing[0].rstrip()
                words[at] = words[at][closing.end() :]
                self._given = closing.end() if at == edges[-1] else 0
        texts = [" ".join(words[first:last]) for first, last in pairwise(edges)]
        return texts if all(map(str.isascii, texts)) else [join_words([text]) for text in texts]

    def _record(self, summary: Summary, closed_by: str | None, is_last: bool) -> Story:
        lines, self.lines = self.lines, []
        first, self.first_word = self.first_word, self.next_word
        # A last part is empty if the story ended just after the part before it was sent.
        start, start_ms = (lines[0].start, lines[0].timestamp_ms) if lines else (None, self._end_ms)
        if not self._part:
            start = summary.start
        elif first == self.next_word:
            start = summary.end
        return Story(
            id=summary.id,
            part=self._part,
            last=is_last,
            complete=self._complete,
            word=first,
            words=self.next_word - first,
            start=start,
            end=summary.end if is_last else lines[-1].end,
            start_ms=start_ms,
            end_ms=self._end_ms,
            kind=summary.kind,
            kind_probability=summary.kind_probability,
            keywords=summary.keywords,
            lead=summary.lead,
            text=join_words([line.text for line in lines]),
            lines=lines,
            boundary=self.boundary,
            closed_by=closed_by,
            meta=self._meta,
        )

    def save(self) -> schema.SavedText:
        encode = msgspec.json.encode
        return schema.SavedText(
            first_word=self.first_word,
            next_word=self.next_word,
            lines=converted(self.lines, list[schema.SavedLine]),
            given_characters=self._given,
            end_ms=self._end_ms,
            part=self._part,
            complete=self._complete,
            boundary=converted(self.boundary, schema.SavedBoundary) if self.boundary else None,
            meta=encode(self._meta),
            later_metas={word: encode(meta) for word, meta in self._later_metas.items()},
        )

    @classmethod
    def restore(cls, saved: schema.SavedText) -> Self:
        restored, decode = cls(), msgspec.json.decode
        restored.first_word, restored.next_word = saved.first_word, saved.next_word
        restored.lines = converted(saved.lines, list[Line])
        restored.boundary = converted(saved.boundary, Boundary) if saved.boundary else None
        restored._given, restored._end_ms = saved.given_characters, saved.end_ms
        restored._part, restored._complete = saved.part, saved.complete
        restored._meta = decode(saved.meta)
        restored._later_metas = {word: decode(meta) for word, meta in saved.later_metas.items()}
        return restored


@kernel
def _find_lines(codes: Codes, rows: Array, guessed_before: int, is_end: bool, found: Array) -> int:
    """Fills a column for each line: where it ends, and its start, end and timestamp, or NaN."""
    count = first = 0
    for at in range(1, len(codes) + 1):
        if at < len(codes):
            is_guessed = codes[at] & _GUESSED == _GUESSED and at < guessed_before
            if not (codes[at] & SENTENCE or is_guessed):
                continue
        while first < at:
            is_long = at - first > LONGEST_LINE
            if at == len(codes) and not (is_end or is_long):
                break
            last = first + CUT_LINE if is_long else at
            found[0, count], found[1, count] = last, rows[first, START]
            found[2, count], found[3, count] = rows[last - 1, END], rows[first, TIMESTAMP]
            for row in range(1, 4):
                if math.isinf(found[row, count]):
                    found[row, count] = math.nan
            count, first = count + 1, last
    return count
