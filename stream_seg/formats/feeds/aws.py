"""Amazon Transcribe: a stream's TranscriptEvent, and a finished job's transcript file.

The wire has `StartTime`, and the Python SDK (amazon-transcribe 0.6) `start_time` and `item_type`.
"""

from stream_seg.errors import InputError
from stream_seg.formats.feeds.fields import Fields, RawFields, Speaker, Time, any_case_decoder, has
from stream_seg.formats.feeds.results import (
    final,
    in_turn,
    speaker_name,
    with_punctuation,
    with_words,
)
from stream_seg.text.message import CONTROL, PARTIAL, Cue, Message
from stream_seg.text.piece import Piece


class _Content(Fields):
    content: str | None = None


class _Item(Fields):
    type: str | None = None
    item_type: str | None = None
    start_time: Time | None = None
    end_time: Time | None = None
    content: str | None = None  # a change of speaker has none
    speaker: Speaker = None
    # In a job's file:
    alternatives: list[_Content] | None = None
    speaker_label: Speaker = None


class _Alternative(Fields):
    transcript: str | None = None
    items: list[_Item] | None = None


class _Result(Fields):
    is_partial: bool | None = None
    start_time: Time | None = None
    end_time: Time | None = None
    channel_id: Speaker = None  # the audio channel: one side of a call
    alternatives: list[_Alternative] | None = None


class _Stretch(Fields):
    """One speaker's turn, or one audio channel."""

    channel_label: Speaker = None
    items: list[_Item] | None = None


class _Labels(Fields):
    segments: list[_Stretch] | None = None
    channels: list[_Stretch] | None = None


class _Job(Fields):
    transcripts: list[_Alternative] | None = None
    items: list[_Item] | None = None
    speaker_labels: _Labels | None = None
    channel_labels: _Labels | None = None


class _Transcript(_Result):
    results: list[_Result] | _Job | None = None


class _Event(_Transcript):
    transcript: _Transcript | None = None


class _Message(_Event):
    """Users save the event, its transcript or one result. The JavaScript SDK wraps the event."""

    transcript_event: _Event | None = None
    message: str | None = None  # an exception


_decode = any_case_decoder(_Message)


def is_own(fields: RawFields) -> bool:
    streamed = rb'\[.{0,2000}?"(?:[Ii]sPartial|is_partial)"'
    return (
        any(has(fields, key, rb"\{") for key in ("Transcript", "transcript", "TranscriptEvent"))
        or any(has(fields, key, streamed) for key in ("Results", "results"))
        or has(fields, "results", rb'\{\s*"(?:transcripts|items|\w+_labels|language_\w+)"')
        or has(fields, "jobName")
        or (has(fields, "Alternatives") and has(fields, "IsPartial"))
        or (has(fields, "alternatives") and has(fields, "is_partial"))
    )


def decode(data: bytes) -> Message:
    message = _decode(data)
    event = message.transcript_event or message
    results = (event.transcript or event).results
    if isinstance(results, _Job):
        return final(_job(results))
    if results is None and message.alternatives is not None:
        results = [message]
    if results is None:
        if message.message is None:
            raise InputError("Object missing required field `Transcript`")
        return CONTROL
    finals = [result for result in results if not result.is_partial]
    if results and not finals:
        return PARTIAL
    return final(
        _cue(result, best) for result in finals for best in (result.alternatives or ())[:1]
    )


def _cue(result: _Result, best: _Alternative) -> Cue:
    side = speaker_name(result.channel_id)
    whole = Piece(best.transcript or "", result.start_time, result.end_time, side)
    return with_words(whole, _words(best.items, side, {}))


def _job(job: _Job) -> list[Cue]:
    # Older files name the speakers in a list of their own.
    turns = job.speaker_labels.segments if job.speaker_labels else None
    speakers = {i.start_time: i.speaker_label for turn in turns or () for i in turn.items or ()}
    channels = job.channel_labels.channels if job.channel_labels else None
    if channels and len(channels) > 1:
        sides = [_words(side.items, speaker_name(side.channel_label), {}) for side in channels]
        return in_turn([[with_words(Piece(""), words)] for words in sides])
    if job.items:
        return [with_words(Piece(""), _words(job.items, None, speakers))]
    if job.transcripts is None:
        raise InputError("its `results` have neither `items` nor `transcripts`")
    return [Cue(Piece(each.transcript or "")) for each in job.transcripts]


def _words(
    items: list[_Item] | None, side: str | None, speakers: dict[float | None, Speaker]
) -> list[Piece]:
    def token(item: _Item) -> tuple[Piece, str]:
        text = item.alternatives[0].content if item.alternatives else item.content
        label = item.speaker_label or speakers.get(item.start_time)
        speaker = speaker_name(item.speaker) or speaker_name(label) or side
        attaches_to = "previous" if (item.type or item.item_type) == "punctuation" else ""
        return Piece(text or "", item.start_time, item.end_time, speaker), attaches_to

    return with_punctuation(map(token, items or ()))
