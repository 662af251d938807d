"""Google Cloud Speech-to-Text, v1 and v2: a stream's responses, and those for a recording.

The field names are those of google-cloud-speech 2.41. REST and Node.js spell them in camel case.
"""

import re
from typing import Any, TypeAlias

from stream_seg.errors import InputError
from stream_seg.formats.feeds.fields import Fields, RawFields, Time, any_case_decoder, has
from stream_seg.formats.feeds.results import final, in_turn, speaker_name, with_words
from stream_seg.text.cleaning.screen import letters
from stream_seg.text.message import CONTROL, PARTIAL, Cue, Message
from stream_seg.text.piece import Piece


class _Long(Fields):
    """How Node.js holds a 64-bit number."""

    low: Time = 0.0


class _Parts(Fields):
    seconds: Time | _Long = 0.0
    nanos: Time = 0.0


_Duration: TypeAlias = _Parts | Time | str | None


class _Word(Fields):
    word: str = ""
    start_time: _Duration = None
    end_time: _Duration = None
    start_offset: _Duration = None  # v2
    end_offset: _Duration = None
    speaker_tag: int | None = None
    speaker_label: str | None = None


class _Alternative(Fields):
    transcript: str = ""
    confidence: float | None = None
    words: list[_Word] | None = None


class _Result(Fields):
    alternatives: list[_Alternative] | None = None
    is_final: bool | None = None
    stability: float | None = None
    channel_tag: int | None = None
    result_end_time: _Duration = None
    result_end_offset: _Duration = None


class _Transcript(Fields):
    results: list[_Result] | None = None


class _Inline(Fields):
    transcript: _Transcript | None = None


class _File(_Inline):
    inline_result: _Inline | None = None


class _Response(_Result):
    results: list[_Result] | dict[str, _File] | None = None  # v2's batch has one for each file
    total_billed_time: Any = None
    metadata: Any = None
    speech_event_type: Any = None


class _Message(_Response):
    response: _Response | None = None  # of a long-running operation


_DURATION = re.compile(r"(?:(\d{1,4}):(\d\d):)?(\d{1,12}(?:\.\d{1,20})?)s?")
_decode = any_case_decoder(_Message)


def is_own(fields: RawFields) -> bool:
    return (
        has(fields, "results", rb'\[.{0,2000}?"alternatives"|\{\s*"gs://')
        or has(fields, "alternatives", rb'\[.*?"transcript"')
        or has(fields, "response", rb'\{.{0,500}?"results"')
    )


def decode(data: bytes) -> Message:
    message = _decode(data)
    response = message.response or message
    results = response.results
    if isinstance(results, dict):
        results = _of_one_file(results)
    if results is None and response.alternatives is not None:
        results = [response]
    is_billed = bool(response.total_billed_time or response.metadata or message.response)
    if results is None:
        if not is_billed and response.speech_event_type is None and data.strip() != b"{}":
            raise InputError("Object missing required field `results`")
        return CONTROL
    may_stream = len(results) <= 2 and not is_billed
    finals = [result for result in results if not _is_draft(result, may_stream)]
    if results and not finals:
        return PARTIAL
    return final(_cues([(each, each.alternatives[0]) for each in finals if each.alternatives]))


def _of_one_file(files: dict[str, _File]) -> list[_Result]:
    if len(files) != 1:
        raise InputError(f"it holds the results of {len(files)} recordings; save each on its own")
    (file,) = files.values()
    if transcript := (file.inline_result or file).transcript or file.transcript:
        return transcript.results or []
    raise InputError("it holds no transcript; read the file that it names in Cloud Storage")


def _is_draft(result: _Result, may_stream: bool) -> bool:
    """JSON leaves `is_final` out where it is false, and a recording's results never have it."""
    if result.is_final is not None or result.stability is not None:
        return not result.is_final
    is_bare = not any(each.confidence or each.words for each in result.alternatives or ())
    return may_stream and is_bare and bool(result.result_end_time or result.result_end_offset)


def _cues(results: list[tuple[_Result, _Alternative]]) -> list[Cue]:
    is_stereo = len({result.channel_tag for result, _ in results if result.channel_tag}) > 1
    if len(results) > 1 and not is_stereo and (cue := _from_summary([b for _, b in results])):
        return [cue]
    channels: dict[int | None, list[Cue]] = {}
    for result, best in results:
        if not best.transcript.strip() and (result.is_final or len(results) > 1):
            continue  # it only lists earlier words again
        cues = channels.setdefault(result.channel_tag if is_stereo else None, [])
        side = f"ch_{result.channel_tag}" if is_stereo else None
        end = _seconds(result.result_end_time or result.result_end_offset)
        start = None if end is None else cues[-1].whole.end if cues else 0.0
        if result.is_final and not cues:  # a stream's result does not say when it began
            start, end = end, None
        words = [_piece(word, side) for word in _own_words(best)]
        cues.append(with_words(Piece(best.transcript, start, end, side), words))
    return in_turn(list(channels.values()))


def _from_summary(results: list[_Alternative]) -> Cue | None:
    """With speakers on, the last result lists every word of the recording again, with speakers."""
    *earlier, last = results
    words = [_piece(word, None) for word in last.words or ()]
    before = " ".join([result.transcript for result in earlier])
    listed = letters("".join([word.text for word in words]))
    if not any(word.speaker for word in words) or not listed.startswith(letters(before)[:40]):
        return None
    if len(listed) < 0.8 * len(letters(before)):
        return None
    is_whole = letters(last.transcript) == listed
    return with_words(Piece(last.transcript if is_whole else f"{before} {last.transcript}"), words)


def _own_words(best: _Alternative) -> list[_Word]:
    """With speakers on, each of a stream's results lists the words from the stream's start."""
    words, missing = best.words or [], len(letters(best.transcript))
    if not (missing and words and (words[-1].speaker_tag or words[-1].speaker_label)):
        return words
    first = len(words)
    while first > 0 and missing > 0:
        first -= 1
        missing -= len(letters(_spelling(words[first])))
    return words[first:]


def _spelling(word: _Word) -> str:
    return word.word.partition("|")[0]  # a Japanese word is followed by its reading


def _piece(word: _Word, side: str | None) -> Piece:
    start = _seconds(word.start_time or word.start_offset)
    end = _seconds(word.end_time or word.end_offset)
    speaker = side or speaker_name(word.speaker_label or word.speaker_tag or None)
    # JSON leaves out a start of 0.
    return Piece(_spelling(word), 0.0 if start is None and end else start, end, speaker)


def _seconds(duration: _Duration) -> float | None:
    """From "1.5s", seconds and nanos, a number, or Python's timedelta as text ("0:00:01.5")."""
    if isinstance(duration, _Parts):
        whole = duration.seconds
        return (whole.low if isinstance(whole, _Long) else whole) + duration.nanos / 1e9
    if not isinstance(duration, str):
        return duration
    if not (found := _DURATION.fullmatch(duration)):
        raise InputError('a time is not a duration such as "1.5s"')
    return 3600 * int(found[1] or 0) + 60 * int(found[2] or 0) + float(found[3])
