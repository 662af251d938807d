"""Azure Speech: a stream's results, and the files of batch and of fast transcription.

A stream's result is the service's JSON (the SDK's `result.json`), simple or detailed. A dump of
the SDK's result object holds that JSON in a field.
"""

from typing import Annotated, TypeAlias

import msgspec

from stream_seg.errors import InputError
from stream_seg.formats.feeds.fields import (
    Fields,
    RawFields,
    Speaker,
    Time,
    any_case_decoder,
    has,
    json_decoder,
)
from stream_seg.formats.feeds.results import final, speaker_name, with_words
from stream_seg.text.message import CONTROL, PARTIAL, Cue, Message
from stream_seg.text.piece import Piece

TICKS_PER_SECOND = 10_000_000

_Ticks: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e18)]
_RECOGNISED = 3  # ResultReason.RecognizedSpeech


class _Span(Fields):
    text: str | None = None
    word: str | None = None
    display: str | None = None
    display_text: str | None = None
    offset: _Ticks | str | None = None  # a batch's is text such as "PT1.5S"
    duration: _Ticks | str | None = None
    offset_in_ticks: _Ticks | None = None
    duration_in_ticks: _Ticks | None = None
    offset_milliseconds: Time | None = None
    duration_milliseconds: Time | None = None


class _Alternative(_Span):
    words: list[_Span] | None = None  # as spoken: "twenty five"
    display_words: list[_Span] | None = None


class _Phrase(_Alternative):
    recognition_status: str | int | None = None
    n_best: list[_Alternative] | None = None
    speaker: Speaker = None
    speaker_id: Speaker = None
    channel: int | None = None


class _Message(_Phrase):
    reason: str | int | None = None
    recognized_phrases: list[_Phrase] | None = None
    phrases: list[_Phrase] | None = None


_DUMPED = ("privJson", "_json", "json")
_decode = any_case_decoder(_Message)
_decode_dump = json_decoder(
    msgspec.defstruct("Dump", [(key, msgspec.Raw, msgspec.Raw()) for key in _DUMPED])
)
_decode_text = json_decoder(str)


def is_own(fields: RawFields) -> bool:
    keys = ("RecognitionStatus", "recognizedPhrases", "RecognizedPhrases", "combinedPhrases")
    return (
        any(key in fields for key in (*keys, "recognized_phrases", "combined_phrases"))
        or fields.keys() >= {"Text", "Offset", "Duration"}
        or fields.keys() >= {"Text", "OffsetInTicks", "Reason"}
        or fields.keys() >= {"text", "offset", "reason", "result_id"}
        or any(has(fields, key, rb'.*?"Offset') for key in _DUMPED)
    )


def decode(data: bytes) -> Message:
    message = _decode(_service_json(data))
    phrases = message.phrases if message.recognized_phrases is None else message.recognized_phrases
    if phrases is not None:
        is_stereo = len({phrase.channel for phrase in phrases}) > 1
        cues = [_cue(phrase, f"ch_{phrase.channel}" if is_stereo else None) for phrase in phrases]
        # A batch lists one audio channel after the other.
        return final(sorted(cues, key=lambda cue: cue.whole.start or 0.0) if is_stereo else cues)
    is_recognised = message.reason == _RECOGNISED or "RecognizedSpeech" in str(message.reason)
    has_text = message.display_text or message.n_best
    if is_recognised or has_text or message.recognition_status in ("Success", 0):
        return final([_cue(message, None)])
    if message.recognition_status is not None:
        return CONTROL  # no match, silence, or the end of the audio
    if message.text is None or _times(message)[0] is None:
        raise InputError("Object missing required field `RecognitionStatus`")
    return PARTIAL


def _service_json(data: bytes) -> bytes:
    if b'son"' in data:
        for raw in map(bytes, msgspec.structs.astuple(_decode_dump(data))):
            if raw.startswith((b'"{', b"{")):
                return raw if raw.startswith(b"{") else _decode_text(raw).encode()
    return data


def _cue(phrase: _Phrase, side: str | None) -> Cue:
    best = phrase.n_best[0] if phrase.n_best else phrase
    label = phrase.speaker_id if phrase.speaker is None else phrase.speaker
    speaker = speaker_name(label, "Unknown") or side
    words = [Piece(_text(w), *_times(w), speaker) for w in best.display_words or best.words or ()]
    return with_words(Piece(_text(phrase) or _text(best), *_times(phrase), speaker), words)


def _text(span: _Span) -> str:
    return span.display_text or span.display or span.text or span.word or ""


def _times(span: _Span) -> tuple[float | None, float | None]:
    for offset, duration, per_second in (
        (span.offset_in_ticks, span.duration_in_ticks, TICKS_PER_SECOND),
        (span.offset_milliseconds, span.duration_milliseconds, 1000),
        (span.offset, span.duration, TICKS_PER_SECOND),
    ):
        if (start := _number(offset)) is not None:
            length = _number(duration)
            return start / per_second, None if length is None else (start + length) / per_second
    return None, None


def _number(value: float | str | None) -> float | None:
    if isinstance(value, str):
        return float(value) if value.isdecimal() and len(value) < 19 else None
    return value
