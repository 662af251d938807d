"""The parts that every recogniser's reader shares."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from stream_seg.formats.feeds.fields import Fields, Speaker, Time
from stream_seg.text.cleaning.screen import letters
from stream_seg.text.message import HEARTBEAT, Cue, Message
from stream_seg.text.piece import Piece

PHRASE_PAUSE_SECONDS = 1.0
PHRASE_WORDS = 50
LONGEST_WORD = 200  # characters; joining no further keeps the time linear
RESYNC_WORDS = 16  # how far ahead the transcript and its timed words may agree again

# Scripts with no spaces are cut at their punctuation.
_spellings = re.compile(r"[^\s。！？，、]+[。！？，、]*|[。！？，、]+").findall


class Word(Fields):
    """A timed word, as most tools write it."""

    word: str | None = None
    text: str | None = None
    punctuated_word: str | None = None
    start: Time | None = None
    end: Time | None = None
    speaker: Speaker = None
    speaker_id: Speaker = None

    def piece(self, speaker: str | None = None) -> Piece:
        text = (self.punctuated_word or self.word or self.text or "").strip()
        own = speaker_name(self.speaker_id if self.speaker is None else self.speaker)
        return Piece(text, self.start, self.end, own or speaker)


def speaker_name(speaker: Speaker, unknown: str = "") -> str | None:
    """`unknown` is the label that a vendor gives when it cannot tell."""
    return None if speaker in (None, "", unknown) else str(speaker)


def final(cues: Iterable[Cue]) -> Message:
    spoken = [cue for cue in cues if cue.whole.text.strip()]
    return Message("final", spoken) if spoken else HEARTBEAT


def with_words(transcript: Piece, words: Sequence[Piece]) -> Cue:
    """A recogniser's result. The transcript gives the spelling, and `words` the finer times.

    With no transcript, the words give the spelling too.

    >>> words = [Piece("well", 1, 2), Piece("known", 2, 3), Piece("pier", 5, 6)]
    >>> [(p.text, p.start) for p in with_words(Piece("Well-known pier."), words).parts]
    [('Well-known', 1), ('pier.', 5)]
    """
    texts = [word.text for word in words if word.text]
    spellings = _spellings(transcript.text) or texts
    timed = [word for word in words if word.text and word.start is not None]
    if not timed:
        if len({word.speaker for word in words}) > 1:  # they still tell who speaks
            return Cue(replace(transcript, text=" ".join(texts)), [w for w in words if w.text])
        speaker = transcript.speaker or (words[0].speaker if words else None)
        text = transcript.text.strip() or " ".join(texts)
        return Cue(Piece(text, transcript.start, transcript.end, speaker))
    is_same = len(timed) == len(texts) and spellings == texts
    parts = timed if is_same else list(_aligned(spellings, timed))
    whole = Piece(" ".join(spellings), timed[0].start, timed[-1].end, timed[0].speaker)
    return Cue(whole, parts)


def with_punctuation(tokens: Iterable[tuple[Piece, str]]) -> list[Piece]:
    """Joins punctuation to its word. Each token comes with "previous", "next", "both" or ""."""
    words: list[Piece] = []
    joins_next = False
    for token, attaches_to in tokens:
        if not token.text:
            continue
        joins = joins_next or attaches_to in ("previous", "both")
        if joins and words and len((last := words[-1]).text) < LONGEST_WORD:
            end = last.end if attaches_to else token.end
            words[-1] = replace(last, text=last.text + token.text, end=end)
        else:
            words.append(token)
        joins_next = attaches_to in ("next", "both")
    return words


def in_turn(channels: Sequence[Sequence[Cue]]) -> list[Cue]:
    """The speech of several audio channels, phrase by phrase in order of time."""
    spoken = [cues for cues in channels if any(cue.whole.text for cue in cues)]
    if len(spoken) < 2:
        return [cue for cues in spoken for cue in cues]
    phrases = [phrase for cues in spoken for cue in cues for phrase in _phrases(cue)]
    return sorted(phrases, key=lambda cue: cue.whole.start or 0.0)


def _phrases(cue: Cue) -> Iterator[Cue]:
    if not cue.parts:
        yield cue
    first, parts = 0, cue.parts
    for at, part in enumerate(parts, 1):
        is_last = at == len(parts) or at - first == PHRASE_WORDS or part.text[-1] in ".?!。"
        if is_last or (parts[at].start or 0.0) - (part.end or 0.0) >= PHRASE_PAUSE_SECONDS:
            yield with_words(Piece(""), parts[first:at])
            first = at


def _aligned(spellings: list[str], words: Sequence[Piece]) -> Iterator[Piece]:
    """Gives each spelling the times of the words that stand for it.

    They differ where a word is timed in parts ("well", "known"), where it is spelt otherwise
    ("$25", "twenty five dollars"), and where it has no time. Such a stretch becomes one piece.
    """
    wanted, given = list(map(letters, spellings)), [letters(word.text) for word in words]
    at = timed = 0
    while at < len(wanted):
        count, used = _next_stretch(wanted, given, at, timed)
        text = " ".join(spellings[at : at + count])
        if used:
            first, last = words[timed], words[timed + used - 1]
            yield Piece(text, first.start, last.end, first.speaker)
        else:  # it fills the gap between its neighbours
            before, after = words[max(timed - 1, 0)], words[min(timed, len(words) - 1)]
            start = before.start if not timed or before.end is None else before.end
            yield Piece(text, start, start if timed == len(words) else after.start, before.speaker)
        at, timed = at + count, timed + used


def _next_stretch(wanted: list[str], given: list[str], at: int, timed: int) -> tuple[int, int]:
    """How many of `wanted` and of `given` make the next piece."""
    word, spelt, end = wanted[at], 0, timed
    if timed == len(given):
        return len(wanted) - at, 0
    if not word:
        return 1, int(not given[timed])
    while end < len(given) and spelt < len(word):
        spelt, end = spelt + len(given[end]), end + 1
    if spelt == len(word) and "".join(given[timed:end]) == word:
        return 1, end - timed
    for distance in range(1, 2 * RESYNC_WORDS):
        for count in range(distance + 1):
            ahead, used = at + count, distance - count
            is_inside = ahead < len(wanted) and timed + used < len(given)
            if is_inside and wanted[ahead] and wanted[ahead] == given[timed + used]:
                return (count, used) if count else (1, used + 1)
    if len(wanted) - at <= RESYNC_WORDS and len(given) - timed <= 2 * RESYNC_WORDS:
        return len(wanted) - at, len(given) - timed
    return 1, end - timed
