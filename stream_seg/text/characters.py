"""What each character is, in a table that kernels can read."""

import codecs
import unicodedata

import numpy as np
from numpy.typing import NDArray

from stream_seg.text import codes

# An entry holds the character in lower case, these bits, and the flags that it gives the word
# that it follows.
LOWERED = (1 << 21) - 1
LETTER, ACCENT, SMALL, CAPITAL, OPENS_SOUND, STOP, SURROGATE, _FILLED = (
    1 << bit for bit in range(21, 29)
)

_MEANINGS = {
    OPENS_SOUND: "[(♪♫",
    STOP: ".!?。！？",
    codes.FULL_STOP: ".!?…。！？؟।",
    codes.QUESTION: "?？؟",
    codes.COMMA: ",;，、；،…",
    codes.COLON: ":：",
    codes.SOUND: "])♪♫",
}


def _entry(character: str) -> int:
    category = unicodedata.category(character)
    holds = {
        LETTER: character.isalnum(),
        ACCENT: category[0] == "M",
        SMALL: character.islower(),
        CAPITAL: character.isupper(),
        SURROGATE: category == "Cs",
    } | {bit: character in members for bit, members in _MEANINGS.items()}
    lowered = "'" if character == "’" else character.lower()[0]
    return _FILLED | ord(lowered) | sum(bit for bit, true in holds.items() if true)


# Filled as characters are met: all of Unicode would take seconds.
TABLE = np.zeros(0x110000, np.int64)
TABLE[:128] = [_entry(chr(point)) for point in range(128)]


def code_points(text: str) -> NDArray[np.uint32]:
    """A copy that may be written to. The table has an entry for each."""
    encoded = bytearray(text, "utf-32", "surrogatepass")  # in the machine's own byte order
    points = np.frombuffer(encoded, np.uint32, -1, len(codecs.BOM_UTF32))
    if not text.isascii():
        rare = points[points > 127]
        for point in set(rare[TABLE[rare] == 0].tolist()):
            TABLE[point] = _entry(chr(point))
    return points
