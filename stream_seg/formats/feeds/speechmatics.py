"""Speechmatics: a stream's AddTranscript, and a job's json-v2 transcript.

The field names are those of speechmatics-rt 1.2 and speechmatics-batch 1.1, and of the wire.
"""

from stream_seg.errors import InputError
from stream_seg.formats.feeds.fields import Fields, RawFields, Speaker, Time, has, json_decoder
from stream_seg.formats.feeds.results import (
    final,
    in_turn,
    speaker_name,
    with_punctuation,
    with_words,
)
from stream_seg.text.cleaning.screen import letters
from stream_seg.text.message import CONTROL, PARTIAL, Message
from stream_seg.text.piece import Piece


class _Alternative(Fields):
    content: str = ""
    speaker: Speaker = None


class _Result(Fields):
    type: str | None = None
    start_time: Time | None = None
    end_time: Time | None = None
    attaches_to: str | None = None
    channel: Speaker = None
    alternatives: list[_Alternative] | None = None


class _Metadata(Fields):
    transcript: str | None = None
    start_time: Time | None = None
    end_time: Time | None = None


class _Message(Fields):
    message: str | None = None
    is_final: bool | None = None  # the SDK's object has this in place of `message`
    channel: Speaker = None
    results: list[_Result] | None = None
    metadata: _Metadata | None = None


_decode = json_decoder(_Message)


def is_own(fields: RawFields) -> bool:
    return has(fields, "message", rb'"Add(?:Partial)?Transcript"') or (
        has(fields, "results", rb"\[")
        and ("job" in fields or has(fields, "metadata", rb'.*?"transcript(?:ion_config)?"'))
    )


def decode(data: bytes) -> Message:
    message = _decode(data)
    has_words = any(result.alternatives for result in message.results or ())
    if message.is_final is False or "partialtranscript" in letters(message.message or ""):
        return PARTIAL
    if message.message not in (None, "AddTranscript") and not has_words:
        return CONTROL  # translations are among these
    if message.results is None:
        raise InputError("Object missing required field `results`")
    channels: dict[Speaker, list[tuple[Piece, str]]] = {}
    for result in message.results:
        if result.alternatives:
            side = result.channel or message.channel
            channels.setdefault(side, []).append(_token(result, result.alternatives[0], side))
    if not channels and (whole := message.metadata):
        piece = Piece(whole.transcript or "", whole.start_time, whole.end_time)
        return final([with_words(piece, ())])
    sides = [[with_words(Piece(""), with_punctuation(tokens))] for tokens in channels.values()]
    return final(in_turn(sides))


def _token(result: _Result, best: _Alternative, side: Speaker) -> tuple[Piece, str]:
    speaker = speaker_name(best.speaker, "UU") or speaker_name(side)
    attaches_to = (result.attaches_to or "previous") if result.type == "punctuation" else ""
    return Piece(best.content, result.start_time, result.end_time, speaker), attaches_to
