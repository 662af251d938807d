"""What other tools' plain messages call a draft, a time, a speaker and a list of words.

A producer may use these names for things of its own, so no value of theirs makes a message bad.
"""

import re
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from stream_seg.errors import InputError
from stream_seg.formats.captions.markup import without_markup
from stream_seg.formats.feeds.fields import RawFields, Speaker, Time, json_decoder
from stream_seg.formats.feeds.results import Word, speaker_name, with_words
from stream_seg.text.message import Item, MessageKind
from stream_seg.text.piece import Piece

_FINAL_FLAGS = ("is_final", "completed")
_DRAFT_FLAGS = ("partial", "is_partial", "interim", "is_interim")
_TYPES = ("message_type", "type", "event", "status")
_STARTS = ("start_time", "start_ms", "audio_start")
_ENDS = ("end_time", "end_ms", "audio_end")
_SPEAKERS = ("speaker_id", "speaker_label")
_WORDS = ("words", "result")
ALIASES = (*_FINAL_FLAGS, *_DRAFT_FLAGS, *_TYPES, *_STARTS, *_ENDS, *_SPEAKERS, *_WORDS)

_DRAFT_TYPE = re.compile("partial|interim|hypothesis|delta", re.IGNORECASE)

_decode_words = json_decoder(list[Word])
_decode_time: Callable[[bytes], float] = json_decoder(Time)
_decode_label: Callable[[bytes], Speaker] = json_decoder(str | int)  # type: ignore[arg-type]


def with_aliases(piece: Piece, fields: RawFields) -> tuple[MessageKind, Item]:
    words: list[Word] = []
    message_type = None
    for name, raw in fields.items():
        value = bytes(raw)
        if name in _FINAL_FLAGS:
            if value.strip(b'"').lower() in (b"false", b"0"):
                return "partial", piece
        elif name in _DRAFT_FLAGS:
            is_set = value.strip(b'"').lower() in (b"true", b"1")
            if is_set or (value[:1] == b'"' and not piece.text):  # Vosk's holds the draft itself
                return "partial", piece
        elif value != b"null":
            with suppress(InputError):
                if name in _TYPES:
                    if _DRAFT_TYPE.search(label := str(_decode_label(value))):
                        return "partial", piece
                    message_type = label if name == "message_type" else message_type
                elif name in _WORDS:
                    words = _decode_words(value)
                elif name in _STARTS and piece.start is None:
                    piece = replace(piece, start=_decode_time(value))
                elif name in _ENDS and piece.end is None:
                    piece = replace(piece, end=_decode_time(value))
                elif name in _SPEAKERS and piece.speaker is None:
                    piece = replace(piece, speaker=speaker_name(_decode_label(value)))
    if message_type and not piece.text:
        return "control", piece
    if not words and message_type != "committed_transcript":
        return "final", piece
    piece = replace(piece, text=without_markup(piece.text))
    cue = with_words(piece, [word.piece(piece.speaker) for word in words])
    # ElevenLabs commits a transcript, and may then send it again with the times of its words.
    if message_type == "committed_transcript":
        return "final", replace(cue, draft="\0committed")
    if message_type == "committed_transcript_with_timestamps":
        return "final", replace(cue, revises="\0committed")
    return "final", cue
