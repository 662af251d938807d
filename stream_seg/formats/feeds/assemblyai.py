"""AssemblyAI: a stream's Turn, the older stream's FinalTranscript, and a finished transcript.

The field names are those of assemblyai 1.8, which spells them as the wire does. Times are in
milliseconds.
"""

from msgspec.structs import replace

from stream_seg.errors import InputError
from stream_seg.formats.feeds.fields import Fields, RawFields, Speaker, Time, has, json_decoder
from stream_seg.formats.feeds.results import final, speaker_name, with_words
from stream_seg.text.message import CONTROL, PARTIAL, Cue, Message
from stream_seg.text.piece import Piece


class _Word(Fields):
    text: str | None = None
    start: Time | None = None
    end: Time | None = None
    speaker: Speaker = None


class _Utterance(_Word):
    words: list[_Word] | None = None


class _Message(_Utterance):
    type: str | None = None
    message_type: str | None = None
    # A turn:
    transcript: str | None = None
    end_of_turn: bool | None = None
    turn_order: int | None = 0
    turn_is_formatted: bool | None = None
    speaker_label: Speaker = None
    # A finished transcript, or its sentences or paragraphs:
    status: str | None = None
    utterances: list[_Utterance] | None = None
    sentences: list[_Utterance] | None = None
    paragraphs: list[_Utterance] | None = None


_decode = json_decoder(_Message)


def is_own(fields: RawFields) -> bool:
    has_audio = any(key in fields for key in ("audio_url", "audio_duration", "audio_duration_ms"))
    has_lists = any(key in fields for key in ("words", "utterances", "sentences", "paragraphs"))
    return (
        ((has(fields, "type", b'"Turn"') or "end_of_turn" in fields) and "text" not in fields)
        or (has(fields, "message_type", rb'"(?:Partial|Final)Transcript"') and "words" in fields)
        or (has_audio and has_lists)
    )


def decode(data: bytes) -> Message:
    message = _decode(data)
    if message.type == "Turn" or message.end_of_turn is not None:
        return _turn(message)
    if message.message_type == "PartialTranscript":
        return PARTIAL
    if message.type or message.message_type not in (None, "FinalTranscript"):
        return CONTROL  # AssemblyAI adds kinds of control message
    if message.status and not message.status.endswith("completed"):
        raise InputError("its `status` is not completed, so it holds no transcript")
    if utterances := message.utterances or message.sentences or message.paragraphs:
        return final(_cue(each, each.text, each.speaker) for each in utterances)
    if message.words is None and message.status is None and message.message_type is None:
        raise InputError("Object missing required field `type`")
    return final([_cue(message, message.text, message.speaker)])


def _turn(turn: _Message) -> Message:
    """With `format_turns`, a turn ends twice: as bare words, and then with punctuation."""
    if turn.end_of_turn is None or turn.transcript is None:
        raise InputError("a Turn needs `end_of_turn` and `transcript`")
    if not turn.end_of_turn:
        return PARTIAL
    cue, name = _cue(turn, turn.transcript, turn.speaker_label), f"\0turn {turn.turn_order}"
    return final(
        [replace(cue, revises=name) if turn.turn_is_formatted else replace(cue, draft=name)]
    )


def _cue(utterance: _Utterance, text: str | None, label: Speaker) -> Cue:
    speaker = speaker_name(label, "UNKNOWN")
    words = [
        _piece(word, word.text, speaker_name(word.speaker, "UNKNOWN") or speaker)
        for word in utterance.words or ()
    ]
    return with_words(_piece(utterance, text, speaker), words)


def _piece(span: _Word, text: str | None, speaker: str | None) -> Piece:
    return Piece(
        text or "", span.start and span.start / 1000, span.end and span.end / 1000, speaker
    )
