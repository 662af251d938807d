"""Finds the words that say what a span is about."""

import re
import unicodedata
from collections import Counter

import numpy as np

from stream_seg.jit import kernel
from stream_seg.model.arrays import Array
from stream_seg.model.features.cohesion import LAST_USE, NEVER, NEXT_USE, PLACE, link_stems
from stream_seg.model.head import Context
from stream_seg.model.statistics import WordStatistics
from stream_seg.text.codes import COLON, SOUND, WORD, Codes
from stream_seg.text.english import is_number, is_small_talk, with_plain_apostrophes
from stream_seg.text.memo import Memo
from stream_seg.text.words import UNSPACED, has_unspaced

LONGEST_PHRASE = 5  # characters, in scripts without spaces
LONGEST_LOOP = 12  # words in a phrase that a recogniser repeats when it is stuck


def top_words(
    context: Context, start: int, end: int, statistics: WordStatistics, most: int
) -> dict[str, int]:
    """The best keywords with their scores, which add up over spans."""
    words, rarity = context.words, statistics.vocabulary.rarity
    asked = most
    while True:
        ranks = np.zeros((asked + 1, 2), np.int64)
        _rank(context.codes, start, end, rarity, statistics.keyness, ranks)
        best = ranks.tolist()[:asked]
        kept = [(form, score) for at, score in best if score and (form := _keyword(words[at]))]
        if len(kept) >= most or not best[-1][1]:
            break
        asked *= 2  # some were no keywords, and there are more to be had
    found = dict(kept[:most])
    if not (joined := "".join(found)).isascii() and has_unspaced(joined):
        return _as_phrases(found, "".join(context.words[start:end]))
    return found


def _as_keyword(word: str) -> str:
    """Its plain form, or "" if it can be no keyword, however rare the model thinks it."""
    others = "" if word.isalpha() else word
    marks = "".join([mark for mark in others if unicodedata.category(mark)[0] not in "LMN"])
    form = with_plain_apostrophes(word.strip(marks).lower())
    if not form[:1].isalpha() or is_number(form) or is_small_talk(form):
        return ""
    return form.removesuffix("'s")


_keyword = Memo(_as_keyword).__getitem__


def _as_phrases(found: dict[str, int], text: str) -> dict[str, int]:
    """One character says little, so each grows by the neighbours that it mostly has."""
    phrases: dict[str, int] = {}
    for phrase, score in found.items():
        while has_unspaced(phrase) and len(phrase) < LONGEST_PHRASE:
            own = re.escape(phrase)
            longer = re.findall(f"{own}[{UNSPACED}]", text) + re.findall(f"[{UNSPACED}]{own}", text)
            best, uses = Counter(longer).most_common(1)[0] if longer else ("", 0)
            if uses < (1 if len(phrase) == 1 else max(2, 0.8 * text.count(phrase))):
                break
            phrase = best
        if not any(phrase in other or other in phrase for other in phrases):
            phrases[phrase] = score
    return phrases


@kernel
def _rank(codes: Codes, start: int, end: int, rarity: Array, keyness: Array, best: Array) -> None:
    """Fills in rows of (first use, score), best first. The last row is for those that drop out."""
    links, index = link_stems(codes, rarity, start, end)
    for topical in range(index[end]):
        first = np.int64(links[PLACE, topical])
        if links[LAST_USE, topical] >= 0 or codes[first] & (COLON | SOUND):
            continue
        uses, looped, at, use = 1, 0, first, links[NEXT_USE, topical]
        while use != NEVER:
            gap = links[PLACE, use] - at
            uses, at, use = uses + 1, at + gap, links[NEXT_USE, use]
            looped += gap <= LONGEST_LOOP and _in_loop(codes, start, end, at, gap)
        word = codes[first] & WORD
        # An unknown word that is used once is more often a slip than a name.
        score = keyness[word] * (3 * uses - (1 if word else 2))
        if uses > 2 and looped == uses - 1:
            score = 0
        rank = len(best) - 1
        while rank > 0 and best[rank - 1, 1] < score:
            best[rank, 0], best[rank, 1] = best[rank - 1, 0], best[rank - 1, 1]
            rank -= 1
        best[rank, 0], best[rank, 1] = first, score


@kernel
def _in_loop(codes: Codes, start: int, end: int, at: int, period: int) -> bool:
    """Whether a whole period of words around `at` repeats the period before it."""
    low, high = at, at + 1
    while low - period > start and (codes[low - 1] ^ codes[low - 1 - period]) & WORD == 0:
        low -= 1
    while high < min(end, at + period) and (codes[high] ^ codes[high - period]) & WORD == 0:
        high += 1
    return high - low >= period
