"""A recogniser that gives one phrase, or two in turn, again and again over silence or music."""

import msgspec
from msgspec.structs import replace

from stream_seg.text.piece import Piece
from stream_seg.text.words import count_words, is_lone_word

COPIES = 6  # people do say a thing so many times running, so these pass at once
INNER_COPIES = 3  # kept of a loop that lies inside one piece, whose length is known
LONGEST_PHRASE_WORDS = 30
SLOW_SECONDS = 2.0

_COMPARED_CHARACTERS = 200
_SHORTEST_INNER_LOOP = 50  # characters


class Loops(msgspec.Struct):
    phrase: str = ""  # of the last piece, unless that was one quick word
    phrase_before: str = ""
    echoes: int = 0  # pieces in a row that equal the one two before them

    def new(self, piece: Piece) -> Piece | None:
        if piece.start is None:
            return piece
        text = piece.text.strip()
        seconds = 0.0 if piece.end is None else piece.end - piece.start
        if seconds < SLOW_SECONDS and " " not in text and (text.isascii() or is_lone_word(text)):
            self.phrase, self.phrase_before, self.echoes = "", "", 0
            return piece
        phrase = text[:_COMPARED_CHARACTERS]
        is_echo, self.phrase_before, self.phrase = phrase == self.phrase_before, self.phrase, phrase
        self.echoes = self.echoes + 1 if is_echo else 0
        kept = COPIES if phrase == self.phrase_before else 2 * COPIES
        if self.echoes + 2 >= kept and _could_be_loop(text, seconds):
            if self.echoes + 2 > kept:
                return None
            # With no end, the time of any copies that are dropped cannot pass for a pause.
            piece = replace(piece, end=None)
        if len(text) > _SHORTEST_INNER_LOOP and text.count(text[-12:]) > INNER_COPIES:
            piece = replace(piece, text=_without_inner_loop(text))
        return piece


def _could_be_loop(text: str, seconds: float) -> bool:
    """People do say "no" ten times over, but quickly."""
    words = count_words(text)
    return words >= 3 or (words > 0 and seconds >= SLOW_SECONDS)


def _without_inner_loop(text: str) -> str:
    """Cuts down a phrase that ends the text, if it stands there more often than people say it."""
    words = text.split()
    for period in range(2, LONGEST_PHRASE_WORDS + 1):
        first = len(words) - period
        while first > 0 and words[first - 1] == words[first - 1 + period]:
            first -= 1
        if len(words) - first > COPIES * period:
            return " ".join(words[:first] + words[-INNER_COPIES * period :])
    return text
