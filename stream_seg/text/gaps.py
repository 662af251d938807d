"""Notices pauses and changes of speaker between one piece of text and the next."""

import msgspec

from stream_seg.text.codes import (
    LONGEST_PAUSE,
    NEW_VOICE,
    PAUSE_SHIFT,
    PAUSE_STEPS_PER_SECOND,
    SPEAKER,
)

SPEAKER_CHARACTERS = 64
_STEP = 1 / PAUSE_STEPS_PER_SECOND
_HALF_MILLISECOND = 0.0005  # so that rounding in a feed's times cannot move a pause by a step


def pause_bits(last_end: float, start: float) -> int:
    """For the code of a piece's first word. An unknown time or a clock going back gives none."""
    pause = start - last_end + _HALF_MILLISECOND
    steps = pause / _STEP if pause >= _STEP else 0.0
    return int(steps if steps < LONGEST_PAUSE else LONGEST_PAUSE) << PAUSE_SHIFT


def change_of_speaker(last: str | None, name: str) -> tuple[str, int]:
    """The name as it is kept, and the bits for the code of the first word that it says."""
    name = name[:SPEAKER_CHARACTERS].encode(errors="replace").decode()
    return name, 0 if last in (None, name) else SPEAKER | NEW_VOICE


class Gaps(msgspec.Struct):
    """For text that no engine reads."""

    end: float | None = None
    speaker: str | None = None

    def before(self, start: float | None, end: float | None, speaker: str | None) -> int:
        """The bits to add to the code of a piece's first word."""
        bits = 0
        if speaker is not None:
            self.speaker, bits = change_of_speaker(self.speaker, speaker)
        if start is not None and self.end is not None:
            bits |= pause_bits(self.end, start)
        self.end = end
        return bits
