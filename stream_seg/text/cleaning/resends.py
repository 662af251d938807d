"""Pieces that arrive twice: a producer's retry, a resent final, a cue in two HLS segments.

A resend has the text and times of a recent piece. So has a second airing of a bulletin or an
advert, once the feed's clock has restarted. What tells them apart is how far the clock goes back:
a retry repeats the last few messages, and an airing goes back to where the clock began.
"""

import struct
from array import array
from collections.abc import Iterable
from zlib import crc32

import msgspec

from stream_seg.text.message import Message
from stream_seg.text.piece import Piece

RESEND_PIECES = 256
RESEND_SECONDS = 300.0  # a clock that goes back further has restarted
LATE_SECONDS = 1.0  # new text further back than this shows a restart too
DROPPED_CHARACTERS = 1000

# What is shorter than each of these, in seconds or in pieces, may be sent again from its start.
SHORTEST_AIRINGS = ((20.0, 6), (60.0, 2))
OPENING_SHARE = 0.05  # a second airing may lack so much of the first one's opening

_KEY_BYTES = 4
_TIMES = struct.Struct("2d")
_pack_times = _TIMES.pack
_PRIME = 4294967291
_MOST_UNDIGESTED = RESEND_PIECES + 64
_LONGEST_UNDIGESTED = 200  # characters


class Resends(msgspec.Struct):
    """Knows a recent piece by a checksum of its text and times."""

    keys: bytes = b""  # the checksums, oldest first
    first_start: float | None = None  # since the clock last restarted
    last_start: float | None = None
    last_end: float | None = None
    has_shared_times: bool = False  # the feed stamps several pieces with one time
    dropped: Piece | None = None  # the resends since the last new piece, joined
    resent_start: float | None = None  # of the last of those
    # The newest pieces. Their checksums are taken when they are needed, which for most is never.
    undigested_texts: list[str] = []
    undigested_times: bytearray = bytearray()

    def new(self, piece: Piece, is_alone: bool) -> Piece | None:
        """None for a resend. What a restarted clock made look like one is given back later.

        Args:
            is_alone: It is the whole of its message. A message that lists earlier results
                again, as some recognisers' do, is never a second airing.
        """
        if (start := piece.start) is None:
            return piece
        last, new = self.last_start, piece
        if last is None:
            self.first_start = start
        elif start <= last:
            is_known = (start >= last - RESEND_SECONDS or not is_alone) and self._is_known(piece)
            if is_known and not is_alone:
                return None
            if is_known and not self._opens_an_airing(start, last):
                self.dropped = _joined(self.dropped, piece, DROPPED_CHARACTERS)
                self.resent_start = start
                return None
            if start < last - LATE_SECONDS:
                new = self._after_restart(piece, start)
            elif start == last and piece.end == self.last_end:
                self.has_shared_times = True
        self.note(piece.text, start, piece.end)
        self.dropped = self.resent_start = None
        if len(piece.text) > _LONGEST_UNDIGESTED:
            self.digest()
        return new

    def note(self, text: str, start: float, end: float | None) -> None:
        """A piece that is known to be new."""
        self.last_start, self.last_end, texts = start, end, self.undigested_texts
        texts.append(text)
        self.undigested_times += _pack_times(start, end or 0.0)
        if len(texts) == _MOST_UNDIGESTED:
            del texts[:-RESEND_PIECES], self.undigested_times[: -RESEND_PIECES * _TIMES.size]

    def has_seen(self, message: Message) -> bool:
        """Whether a signal or `meta` with no words came at this place in a burst before."""
        if message.signal is None and message.meta is None:
            return False
        name = f"\0{message.signal} {message.meta}"
        if self.dropped and self.remembers(name, self.resent_start):
            return True
        self.remember(name, self.last_start)
        return False

    def remember(self, name: str, start: float | None) -> None:
        """Notes something that may come again with other text, or with none."""
        self.digest()
        self._add(_keys([name], [(start or 0.0,)]))

    def remembers(self, name: str, start: float | None) -> bool:
        return self._has(name, (start or 0.0,))

    def digest(self) -> None:
        if self.undigested_texts:
            times = _TIMES.iter_unpack(bytes(self.undigested_times))
            self._add(_keys(self.undigested_texts, times))
            self.undigested_texts, self.undigested_times = [], bytearray()

    def _add(self, keys: list[int]) -> None:
        self.keys = (self.keys + array("I", keys).tobytes())[-RESEND_PIECES * _KEY_BYTES :]

    def _has(self, text: str, times: tuple[float, ...]) -> bool:
        self.digest()
        return _keys([text], [times])[0] in array("I", self.keys)

    def _is_known(self, piece: Piece) -> bool:
        # Where a line's words all carry the line's time, "the" can come twice at one time.
        is_of_last_line = self.has_shared_times and piece.start == self.last_start
        if is_of_last_line and " " not in piece.text and self.dropped is None:
            return False
        return self._has(piece.text, (piece.start or 0.0, piece.end or 0.0))

    def _opens_an_airing(self, start: float, last: float) -> bool:
        first = self.first_start
        if first is None or start > first + (last - first) * OPENING_SHARE:
            return False
        seconds, pieces = last - start, len(self.keys) // _KEY_BYTES
        return any(seconds >= least and pieces >= fewest for least, fewest in SHORTEST_AIRINGS)

    def _after_restart(self, piece: Piece, start: float) -> Piece:
        """A new session may open with the same words, at the same time, as the last one did."""
        dropped = self.dropped
        if dropped and (dropped.start or 0.0) < start:
            piece = _joined(dropped, piece, len(dropped.text) + 1 + len(piece.text))
        self.keys, self.first_start = b"", piece.start
        self.undigested_texts, self.undigested_times = [], bytearray()
        return piece


def _keys(texts: list[str], times: Iterable[tuple[float, ...]]) -> list[int]:
    """Python hashes numbers alike in every process, but not strings."""
    return list(map(crc32, map(str.encode, texts), [hash(own) % _PRIME for own in times]))


def _joined(first: Piece | None, second: Piece, characters: int) -> Piece:
    text = f"{first.text}\n{second.text}" if first else second.text
    return Piece(text[:characters], (first or second).start, second.end, second.speaker)
