"""All the cleaning of one channel, for files and for Kafka.

Each piece of a message passes these steps, in this order:

1. `units`: times in milliseconds become seconds.
2. `resends`: a piece with the text and times of a recent one is dropped.
3. Here: a recogniser's unformatted turn waits for its formatted twin.
4. `screen`: rows and words that stayed on the screen from the last caption are dropped.
5. `loops`: a phrase that a stuck recogniser keeps giving is cut short.
6. `speakers`: a name in front of the text becomes the speaker.
7. `limits`: runs of marks, and words, are kept to a size that saved state can hold.

Text alone never makes a repeat. Every step reads only the messages, and no clock of ours or of
Kafka's, so a file and a topic with the same messages give the same words.
"""

import math
import re
from collections.abc import Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from stream_seg.text.cleaning.limits import Limits, storable, storable_name
from stream_seg.text.cleaning.loops import SLOW_SECONDS, Loops
from stream_seg.text.cleaning.resends import Resends
from stream_seg.text.cleaning.screen import REDRAW_SECONDS, Screen
from stream_seg.text.cleaning.speakers import Speakers, may_hold_a_name
from stream_seg.text.cleaning.state import CleanerState, from_v1
from stream_seg.text.cleaning.units import Units
from stream_seg.text.memo import Memo
from stream_seg.text.message import Cue, Item, Message
from stream_seg.text.piece import Piece
from stream_seg.text.words import UNSPACED, is_lone_word, shared_word

HELD_BYTES = 32_000  # a longer turn does not wait
UNREVISED_TURNS = 2  # after so many in a row, the feed is taken to send no formatted turns

_is_one_token = re.compile(rf"[^\s{UNSPACED}\ud800-\udfff]{{1,30}}").fullmatch


def _if_plain(text: str) -> str:
    is_plain = _is_one_token(text) and is_lone_word(text) and not may_hold_a_name(text)
    return shared_word(text) if is_plain else ""


_plain_word = Memo(_if_plain).__getitem__
_is_plain_name = Memo(lambda name: storable_name(name) == name).__getitem__


class Steps(msgspec.Struct):
    """What each step remembers. The names are those of `CleanerState`."""

    units: Units = msgspec.field(default_factory=Units)
    resends: Resends = msgspec.field(default_factory=Resends)
    held: list[Cue] = []
    unrevised_turns: int = 0
    screen: Screen = msgspec.field(default_factory=Screen)
    loops: Loops = msgspec.field(default_factory=Loops)
    speakers: Speakers = msgspec.field(default_factory=Speakers)
    limits: Limits = msgspec.field(default_factory=Limits)


class Cleaner:
    """Cleans the messages of one channel. Its memory is bounded, and `state` gives all of it.

    >>> cleaner = Cleaner()
    >>> message = Message("final", [Piece("Ana Ruiz: The pier is shut.", 1.0, 3.0)])
    >>> list(cleaner.clean(message))
    [Piece(text='The pier is shut.', start=1.0, end=3.0, speaker='Ana Ruiz')]
    >>> print(cleaner.clean(message))
    None
    """

    __slots__ = ("_follows_a_word", "_later_than", "_steps")

    def __init__(self) -> None:
        self._steps = Steps()
        # For the early exit of `clean`. They are not saved, as the steps give the same result.
        self._follows_a_word = False
        self._later_than = math.inf

    def clean(self, message: Message) -> Sequence[Piece] | None:
        """The new text in a message of any kind.

        Returns:
            None if the whole message is a resend, so that its `signal` and `meta` are old too.
        """
        items, steps = message.items, self._steps
        # Most messages are one word that follows another. No step could object to such a word.
        if self._follows_a_word and len(items) == 1 and type(word := items[0]) is Piece:
            text, start, end, name = word.text, word.start, word.end, word.speaker
            screen = steps.screen
            if (
                (start is None or start > self._later_than)
                and (start is None or end is None or end - start < SLOW_SECONDS)
                and (text := _plain_word(text))
                and text != screen.last.text
                and (name is None or _is_plain_name(name))
            ):
                if start is not None:
                    steps.resends.note(text, start, end)
                    later = start if end is None else end - REDRAW_SECONDS
                    self._later_than = later if later > start else start
                screen.last = word
                screen.number += 1
                steps.limits.marks = 0
                return items  # type: ignore[return-value]
        if not items:
            return None if steps.resends.has_seen(message) else ()
        found: list[Piece] = []
        is_resend, self._follows_a_word = True, False
        for item in items:
            if (new := self._clean_item(item, message)) is not None:
                is_resend = False
                found += new
        if len(found) == 1 and found[0] is items[0]:
            self._expect_a_word(found[0], message)
        return None if is_resend else found

    @property
    def is_holding(self) -> bool:
        """Whether `flush` has words to give."""
        return bool(self._steps.held)

    def flush(self) -> Sequence[Piece]:
        """The words of a turn that is waiting for its formatted twin. Call it when a feed stops."""
        steps, found = self._steps, list[Piece]()
        for cue in steps.held:
            if cue.draft:
                steps.resends.remember(cue.draft, cue.whole.start)
                steps.unrevised_turns = min(steps.unrevised_turns + 1, UNREVISED_TURNS)
                found += self._new_text(cue.whole, cue.parts)
            else:  # state version 1 held words that had passed every step
                found.append(cue.whole)
        steps.held = []
        return found

    def flush_before(self, message: Message) -> Sequence[Piece]:
        """As `flush`, unless the message is the twin. Call it before a message with a `signal`."""
        held = self._steps.held
        cues = [item for item in message.items if isinstance(item, Cue)]
        return () if held and any(_is_twin(held[0], cue) for cue in cues) else self.flush()

    def state(self) -> CleanerState:
        self._steps.resends.digest()
        return msgspec.convert(self._steps, CleanerState, from_attributes=True)

    @classmethod
    def from_state(cls, state: CleanerState) -> Self:
        restored = cls()
        restored._steps = msgspec.convert(state, Steps, from_attributes=True)
        return restored

    @classmethod
    def from_v1(cls, data: bytes) -> Self:
        """Carries on from the repeat filter of state version 1. Raises InputError if damaged."""
        return cls.from_state(from_v1(data))

    def _clean_item(self, item: Item, message: Message) -> Sequence[Piece] | None:
        """None for a resend."""
        steps, item = self._steps, storable(item)
        if message.has_bare_times:
            item = steps.units.in_seconds(item)
        cue, whole = (None, item) if isinstance(item, Piece) else (item, item.whole)
        if not whole.text or whole.text.isspace():
            return ()
        if cue and cue.revises:
            steps.unrevised_turns = 0
            if steps.held and _is_twin(steps.held[0], cue):
                steps.held = []
                if whole.start is not None:
                    steps.resends.note(whole.text, whole.start, whole.end)
                return self._new_text(whole, cue.parts)
            if steps.resends.remembers(cue.revises, whole.start):
                return None
        if (new := steps.resends.new(whole, len(message.items) == 1)) is None:
            return None
        parts = cue.parts if cue and new is whole else ()
        earlier = self.flush() if steps.held else ()
        later = (
            self._hold(Cue(new, parts, cue.draft))
            if cue and cue.draft
            else self._new_text(new, parts)
        )
        return [*earlier, *later] if earlier else later

    def _hold(self, draft: Cue) -> Sequence[Piece]:
        self._steps.held = [draft]
        is_worth_waiting = self._steps.unrevised_turns < UNREVISED_TURNS
        if is_worth_waiting and len(msgspec.msgpack.encode(draft)) <= HELD_BYTES:
            return ()
        return self.flush()

    def _new_text(self, whole: Piece, parts: Sequence[Piece]) -> Sequence[Piece]:
        """Steps 4 to 7."""
        steps = self._steps
        new = steps.screen.new(whole)
        if new is None or (new := steps.loops.new(new)) is None:
            return ()
        pieces = steps.speakers.split(new)
        if parts and len(pieces) == 1:
            pieces = parts if pieces[0] is whole else _last_parts(parts, pieces[0], whole)
        return steps.limits.within(pieces)

    def _expect_a_word(self, last: Piece, message: Message) -> None:
        """Opens the early exit of `clean`, if a plain word would change nothing else in a step."""
        steps = self._steps
        if " " in last.text or not _is_one_token(last.text):
            return
        self._follows_a_word = steps.speakers.is_idle and not steps.screen.is_redrawing
        is_in_seconds = steps.units.per_second == 1 or not message.has_bare_times
        if last.start is None or steps.loops.phrase or not is_in_seconds:
            self._later_than = math.inf
        else:
            self._later_than = max(last.start, (last.end or last.start) - REDRAW_SECONDS)


def _is_twin(draft: Cue, cue: Cue) -> bool:
    """A new session numbers its turns from 0 again, so the times must overlap too."""
    first, second = draft.whole, cue.whole
    if cue.revises is None or cue.revises != draft.draft:
        return False
    if first.start is None or first.end is None or second.start is None or second.end is None:
        return True
    return first.start <= second.end and second.start <= first.end


def _last_parts(parts: Sequence[Piece], new: Piece, whole: Piece) -> Sequence[Piece]:
    """The last of `parts` if they spell `new`, which is what is left of `whole`; else `new`."""
    wanted = "".join(new.text.split())
    first, missing = len(parts), len(wanted)
    while first > 0 and missing > 0:
        first -= 1
        missing -= len("".join(parts[first].text.split()))
    if "".join("".join([part.text for part in parts[first:]]).split()) != wanted:
        return (new,)
    if new.speaker == whole.speaker:
        return parts[first:]
    return [replace(part, speaker=part.speaker or new.speaker) for part in parts[first:]]
