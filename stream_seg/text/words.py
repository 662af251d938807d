"""Cuts text into words.

A word is a run between spaces with a letter or digit in it; in scripts without spaces, a
character. Runs with neither, such as ">>" or "--", are marks. They are kept in front of the next
word, so a list of words holds the whole text however it arrived.

>>> split_words("Thanks. >> Rail fares rise --")
(['Thanks.', '>> Rail', 'fares', 'rise'], '-- ')
"""

import re
from collections.abc import Iterable

from stream_seg.text.memo import Memo

WORD_BYTES = 64
MARK_CHARACTERS = 24

# Thai and Lao, Myanmar, Khmer, kana, Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_WIDE_PUNCTUATION = "\u3000-\u303f\uff01-\uff65"

_has_letter = re.compile(r"[^\W_]").search
has_unspaced = re.compile(f"[{UNSPACED}]").search
_has_space_or_unspaced = re.compile(rf"[\s{UNSPACED}]").search
_unspaced_words = re.compile(rf"[\W_]*(?:[{UNSPACED}][\W_]*|[^{UNSPACED}]+)").findall
# It starts with a plain set of characters, which `re` can search for quickly.
_around_marks = re.compile(r"([^0-9A-Za-z ](?<=\s[\W_])(?<=\S)(?:[^\w\s]|_)*+)(?!\S)").split
_BYTES = [bytes([byte]) for byte in range(256)]
_A_OR_SPACE = b"".join([b"a" if byte.isalnum() else b" " for byte in _BYTES])
_NEITHER = b"".join([byte for byte in _BYTES if not (byte.isalnum() or byte.isspace())])
# In UTF-8, these start no character of the scripts above. 0xE2 starts curly quotes and "♪".
_NARROW = bytes([*range(0xE0), 0xE2])
_SPEAKER_MARK = re.compile(">>+")
_NEEDLESS_SPACE = re.compile(
    f"(?<=[{UNSPACED}{_WIDE_PUNCTUATION}]) | (?=[{UNSPACED}{_WIDE_PUNCTUATION}])"
)


def bounded(word: str) -> str:
    """Cut to a size that saved state can hold."""
    if len(word) <= MARK_CHARACTERS and word.isascii():
        return word
    marks, space, run = word.rpartition(" ")
    lead = (marks + space)[-MARK_CHARACTERS:].encode(errors="replace")
    return (lead + run[:WORD_BYTES].encode(errors="replace")[:WORD_BYTES]).decode(errors="ignore")


def _is_lone(text: str) -> bool:
    return bool(_has_letter(text)) and not _has_space_or_unspaced(text)


# Whether the text is exactly one word.
is_lone_word = Memo(_is_lone).__getitem__
# The one copy of a word that all channels hold.
shared_word = Memo(str).__getitem__


def split_words(text: str, marks: str = "") -> tuple[list[str], str]:
    """The words, and the marks after the last, which the next call takes as `marks`."""
    split = _split_unspaced if _may_be_wide(text) and has_unspaced(text) else str.split
    if not marks and ">>" not in text and len(words := split(text)) == _count_ascii_words(text):
        return words, ""
    parts, words = _around_marks(" " + text), []
    waiting = [marks] if marks else []
    # Stretches of words, with a mark between each two.
    for place, part in enumerate(parts):
        if place % 2:
            waiting += part, " "
        elif found := split(part):
            if waiting:
                found[0] = "".join(waiting) + found[0]
                waiting = []
            words += found
    return words, "".join(waiting)


def _count_ascii_words(text: str) -> int:
    """The runs with an ASCII letter or digit. If that is all of them, the text has no marks."""
    return f" {text}".encode("ascii", "replace").translate(_A_OR_SPACE, _NEITHER).count(b" a")


def _may_be_wide(text: str) -> bool:
    """Many times quicker than the patterns, which English with a curly quote would need."""
    return not text.isascii() and bool(text.encode("utf-8", "ignore").translate(None, _NARROW))


def _split_unspaced(text: str) -> list[str]:
    return [word for run in text.split() for word in _unspaced_words(run)]


def count_words(text: str) -> int:
    return len(split_words(text)[0])


def join_words(words: Iterable[str]) -> str:
    text = " ".join(words)
    return _NEEDLESS_SPACE.sub("", text) if _may_be_wide(text) else text


def without_speaker_marks(text: str) -> str:
    return " ".join((_SPEAKER_MARK.sub(" ", text) if ">>" in text else text).split())
