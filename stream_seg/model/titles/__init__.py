"""Gives a story a title, from its own words.

`network` scores the words, `rules` keeps a title true to its sentence, `choice` picks the words,
and `wording` writes them. The network knows only English; other text gets a `plain` sentence.
"""

import functools
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from stream_seg.model.arrays import Array
from stream_seg.model.titles import choice, wording
from stream_seg.model.titles.network import TITLE_WORDS, WEIGHTS, TitleNetwork, encode
from stream_seg.model.titles.plain import plain_sentence
from stream_seg.model.titles.rules import ENDS_SENTENCE, apply_rules, word_classes
from stream_seg.text.codes import LOWER_CASE, WORD
from stream_seg.text.english import with_plain_apostrophes
from stream_seg.text.words import bounded, split_words

__all__ = ["TITLE_WORDS", "make_title"]

LONGEST_TEXT = 100 * TITLE_WORDS  # characters; enough for any words that saved state can hold
LEAST_KNOWN_SHARE = 0.7  # of the words, for the text to count as English
FEWEST_WORDS = 6  # for the network to choose among them
CASE_REACH = 15  # words on each side that show whether the text has normal case


@functools.cache
def _load() -> tuple[TitleNetwork, Array]:
    network = TitleNetwork(safetensors.numpy.load_file(WEIGHTS))
    return network, word_classes(network.vocabulary)


def make_title(text: str, keywords: Sequence[str]) -> str:
    """At most twelve words, from the first TITLE_WORDS of `text`. It is empty if there are none.

    `keywords` are the whole story's, best first.

    >>> make_title("GOOD EVENING. >> THE SENATE HAS NOT PASSED THE BUDGET.", ["senate", "budget"])
    'The Senate has not passed the budget'
    """
    words = split_words(with_plain_apostrophes(text[:LONGEST_TEXT]))[0][:TITLE_WORDS]
    if not words:
        return ""
    opening = _Opening(words, keywords)
    is_understood = opening.is_english and len(words) >= FEWEST_WORDS
    if is_understood and (spans := opening.best_spans()):
        return wording.capitalised(wording.listed([opening.written(*span) for span in spans]))
    start, end, is_cut, tail = plain_sentence(
        words, opening.flags.tolist(), keywords, is_understood
    )
    title = wording.capitalised(opening.written(start, end)) + "…" * is_cut
    return f"{title} {opening.written(*tail)}" if tail else title


class _Opening:
    """A story's first words, and what the network and the rules make of them."""

    def __init__(self, words: list[str], keywords: Sequence[str]) -> None:
        self.network, classes = _load()
        codes, rows = encode(self.network.vocabulary, words, keywords)
        self.words, self.ids, self.flags = words, codes & WORD, np.empty_like(codes)
        self.states, self.scores = self.network.read(codes, rows)
        is_cut = len(words) == TITLE_WORDS
        apply_rules(codes, classes, self.scores.starts_sentence, is_cut, self.flags)
        self.is_english = int(np.count_nonzero(self.ids)) >= LEAST_KNOWN_SHARE * len(words)

    def best_spans(self) -> list[list[int]]:
        """The start and end of the best run or of the best topics; nothing if both are poor."""
        flags, scores = self.flags, self.scores
        in_title = choice.chances_in_title(flags, scores.in_title)
        firsts = choice.likely_firsts(flags, in_title, scores.starts_run)
        kinds = self.network.judge_runs(self.states, firsts)
        worth, *run = choice.best_run(flags, in_title, firsts, kinds)
        topics = np.zeros((choice.MOST_TOPICS, 2), np.int64)
        topics_worth = choice.best_topics(
            flags, in_title, scores.capital, scores.starts_topic, scores.ends_topic, topics
        )
        if max(worth, topics_worth) < choice.LEAST_WORTH:
            return []
        return [run] if worth >= topics_worth else sorted(own for own in topics.tolist() if own[1])

    def written(self, start: int, end: int) -> str:
        """As in the middle of a sentence. The text's own letter case is kept if it has any."""
        own = list(map(bounded, self.words[start:end]))
        capitals = self.scores.capital[start:end].tolist()
        near = slice(max(start - CASE_REACH, 0), end + CASE_REACH)
        around = self.words[near]
        in_capitals = 3 * np.count_nonzero(self.flags[near] & LOWER_CASE) < len(around)
        if in_capitals or "".join(around).islower():
            ids = self.ids[start:end].tolist()
            own = [
                wording.recased(word, self.network.spellings[word_id])
                if capital > 0 and self.is_english
                else word.lower()
                for word, word_id, capital in zip(own, ids, capitals, strict=True)
            ]
        elif (
            capitals[0] < 0
            and own[0].istitle()
            and (not start or self.flags[start - 1] & ENDS_SENTENCE)
        ):
            own[0] = own[0].lower()
        return wording.tidied(own)
