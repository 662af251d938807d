"""Whisper's JSON: OpenAI's, and that of WhisperX, whisper.cpp, WhisperLive and Transformers."""

import re

from msgspec import field
from msgspec.structs import replace

from stream_seg.errors import InputError
from stream_seg.formats.captions.markup import without_markup
from stream_seg.formats.feeds.fields import Fields, RawFields, Speaker, Time, has, json_decoder
from stream_seg.formats.feeds.results import LONGEST_WORD, final, speaker_name, with_words
from stream_seg.text.message import CONTROL, PARTIAL, Message
from stream_seg.text.piece import Piece
from stream_seg.text.words import has_unspaced

_SPECIAL_TOKEN = re.compile(r"\[_[A-Z]{2,4}_\d{0,5}\]|\[BLANK_AUDIO\]|<\|[\w.]{1,20}\|>")


class _Milliseconds(Fields):
    start: Time = field(name="from")
    end: Time = field(name="to")


class _Word(Fields):
    text: str | None = None
    word: str | None = None
    start: Time | None = None
    end: Time | None = None
    speaker: Speaker = None
    offsets: _Milliseconds | None = None
    timestamp: tuple[Time | None, Time | None] | None = None


class _Segment(_Word):
    words: list[_Word] | None = None
    completed: bool | None = None  # WhisperLive lists its last segments again, drafts among them
    is_final: bool | None = None
    final: bool | None = None


class _Document(Fields):
    segments: list[_Segment] | None = None
    transcription: list[_Segment] | None = None
    chunks: list[_Segment] | None = None
    text: str | None = None
    words: list[_Word] | None = None  # the OpenAI API lists them apart from the segments
    is_final: bool | None = None
    uid: Speaker = None


_decode = json_decoder(_Document)


def is_own(fields: RawFields) -> bool:
    lists = ("segments", "transcription", "chunks", *["words"] * ("task" in fields))
    return any(has(fields, key, rb"\[") for key in lists)


def decode(data: bytes) -> Message:
    document = _decode(data)
    listed = document.segments or document.transcription or document.chunks or []
    segments = [s for s in listed if False not in (s.completed, s.is_final, s.final)]
    if document.is_final is False or (listed and not segments):
        return PARTIAL
    lists = (document.segments, document.transcription, document.chunks)
    if document.text is None and lists == (None, None, None):
        if document.uid is None:
            raise InputError("Object missing required field `segments`")
        return CONTROL
    pieces = _whole_words([_piece(segment, None) for segment in segments])
    if document.words and not any(segment.words or segment.speaker for segment in segments):
        text = " ".join([piece.text for piece in pieces]) or document.text or ""
        cues = [with_words(Piece(text), _words(document.words, None))]
    else:
        pairs = zip(pieces, segments, strict=True)
        cues = [
            with_words(piece, _words(segment.words, piece.speaker) if piece.text else ())
            for piece, segment in pairs
        ] or [with_words(Piece(document.text or ""), ())]
    return replace(final(cues), has_bare_times=True)


def _words(words: list[_Word] | None, speaker: str | None) -> list[Piece]:
    pieces = (_piece(word, speaker) for word in words or ())
    return [replace(piece, text=piece.text.strip()) for piece in pieces]


def _piece(span: _Word, speaker: str | None) -> Piece:
    text = span.word if span.text is None else span.text
    if text is None:
        raise InputError("a segment has no `text`")
    start, end = span.timestamp or (span.start, span.end)
    if span.offsets:
        start, end = span.offsets.start / 1000, span.offsets.end / 1000
    return Piece(
        without_markup(_SPECIAL_TOKEN.sub("", text)),
        start,
        end,
        speaker_name(span.speaker) or speaker,
    )


def _whole_words(segments: list[Piece]) -> list[Piece]:
    """Moves the rest of a word to the segment in which it began. Some segments are left empty.

    whisper.cpp's `--max-len` cuts between tokens. A token that starts a word has a space in front.
    """
    spaced = sum(segment.text[:1] == " " for segment in segments)
    if spaced * 4 < sum(bool(segment.text) for segment in segments):
        return segments  # the spaces were stripped, so they show nothing
    found, last = list(segments), None
    for at, segment in enumerate(segments):
        if last is not None and _continues(found[last].text, segment.text):
            ending, _, rest = segment.text.partition(" ")
            end = found[last].end if rest else segment.end
            found[last] = replace(found[last], text=found[last].text + ending, end=end)
            found[at] = replace(segment, text=rest)
        if found[at].text:
            last = at
    return found


def _continues(before: str, text: str) -> bool:
    ending, beginning = text.partition(" ")[0], before.rpartition(" ")[2]
    if not ending or not 0 < len(beginning) < LONGEST_WORD or has_unspaced(ending[0]):
        return False
    # A new sentence is not the rest of a word, though its space may be missing. "U.S." is.
    return not (ending[0].isupper() and (" " in text or (len(ending) > 2 and before[-1] in ".?!")))
