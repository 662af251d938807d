"""Chooses a title's words: one run that can stand alone, or else up to three topics.

Each is worth its expected overlap (F1) with the title that a publisher would write, less a price
for the chance that it is no clause or phrase.
"""

import math

import numpy as np

from stream_seg.jit import plain_or_compiled, short_kernel
from stream_seg.model.arrays import Array
from stream_seg.model.titles.network import LONGEST_RUN, LONGEST_TOPIC, STEM, TITLE_WORDS
from stream_seg.model.titles.rules import (
    CHATTER,
    DANGLING,
    ENDS_SENTENCE,
    NEEDS_REST,
    NO_END,
    NO_START,
    SMALL,
)
from stream_seg.text.codes import COLON, COMMA, SOUND

FIRSTS = 4  # first words whose runs the network judges
SHORTEST_RUN = 4
MOST_TOPICS = 3
NOTHING = -100.0  # the worth of no title at all

# These were chosen on held-out training stories, by their overlap and by reading the titles.
# Words in a publisher's title, less the small ones: of a story, and of one under TITLE_WORDS.
USUAL_LENGTH, SHORT_USUAL_LENGTH = 7.0, 5.3
DOUBT_PRICE = 0.07  # for each nat of doubt that a run stands alone
PHRASE_DISCOUNT = 0.6  # a clause tells more than a noun phrase
TOPIC_DOUBT_PRICE = 0.014
TOPIC_PRICES = (-0.012, 0.0, 0.007)  # of the first, second and third: two topics read best
LEAST_WORTH = -0.2  # below this, a plain sentence does better
# Topics overlap more, but a run tells what happened. In a short item, it tells most of it.
TOPICS_PRICE, SHORT_TOPICS_PRICE = 0.054, 0.087
# A logistic regression on a stem's best and mean log odds, and the log of its first place.
BY_BEST, BY_MEAN, BY_PLACE, INTERCEPT = 0.42, 0.3, -0.26, 0.22


def chances_in_title(flags: Array, log_odds: Array) -> Array:
    """The network judges each use of a word apart, and too surely. This pools the uses."""
    stems = flags & STEM
    order = stems.argsort(kind="stable")
    firsts = order[stems[order].searchsorted(stems)]  # of each word's stem
    best, uses = log_odds.copy(), np.bincount(firsts)[firsts]
    mean = np.bincount(firsts, log_odds)[firsts] / uses
    np.maximum.at(best, firsts, log_odds)
    pooled = BY_BEST * best[firsts] + BY_MEAN * mean + BY_PLACE * np.log1p(firsts) + INTERCEPT
    return np.asarray(1 / (1 + np.exp(-pooled)))


@plain_or_compiled
def _doubt(log_odds: float) -> float:
    return math.log(1 + math.exp(-log_odds))


def likely_firsts(flags: Array, in_title: Array, starts_run: Array) -> Array:
    """By the hits in the rest of the sentence, up to ten words, and the doubt that a run starts."""
    (firsts,) = ((starts_run > -4) & (flags & NO_START == 0)).nonzero()
    ends = np.append((flags & ENDS_SENTENCE).nonzero()[0], len(flags) - 1)
    lasts, totals = np.minimum(ends[ends.searchsorted(firsts)], firsts + 9), in_title.cumsum()
    hits = totals[lasts] - totals[firsts] + in_title[firsts]
    promise = hits / USUAL_LENGTH - DOUBT_PRICE / 2 * np.logaddexp(0, -starts_run[firsts])
    return np.asarray(firsts[promise.argsort(kind="stable")[-FIRSTS:]])


@short_kernel
def best_run(flags: Array, in_title: Array, firsts: Array, kinds: Array) -> tuple[float, int, int]:
    """Its worth, start and end. `kinds` is from `TitleNetwork.judge_runs`."""
    best, start, end = NOTHING, 0, 0
    usual = SHORT_USUAL_LENGTH if len(flags) < TITLE_WORDS else USUAL_LENGTH
    for row in range(len(firsts)):
        first, hits, size, seen = firsts[row], 0.0, usual, 0
        for step in range(LONGEST_RUN):
            at = first + step
            if at == len(flags) or flags[at] & (CHATTER | SOUND):
                break
            if not flags[at] & SMALL:
                size += 1
                hits += in_title[at] * (not _has_stem(flags, first, at, at))
            seen |= flags[at]
            is_whole = not seen & NEEDS_REST or flags[at] & (COMMA | ENDS_SENTENCE) != 0
            if (
                step + 1 >= SHORTEST_RUN
                and is_whole
                and not flags[at] & (NO_END | DANGLING | COLON)
            ):
                run = row * LONGEST_RUN + step
                clause, phrase = math.exp(kinds[run, 0]), math.exp(kinds[run, 1])
                alone = (clause + PHRASE_DISCOUNT * phrase) / (1 + clause + phrase)
                worth = 2 * hits / size + DOUBT_PRICE * math.log(alone)
                if worth > best:
                    best, start, end = worth, first, at + 1
            if flags[at] & ENDS_SENTENCE:
                break
    return best, start, end


@short_kernel
def best_topics(
    flags: Array, in_title: Array, capital: Array, starts: Array, ends: Array, chosen: Array
) -> float:
    """Adds the best topic in turn to the rows of `chosen`, as start and end. Returns their worth.

    A name makes no claim, so only other topics are bound by the rules on negation and attribution.
    """
    is_short = len(flags) < TITLE_WORDS
    price = SHORT_TOPICS_PRICE if is_short else TOPICS_PRICE
    size = SHORT_USUAL_LENGTH if is_short else USUAL_LENGTH
    best, hits, words = NOTHING, 0.0, 1  # one word is the "and"
    for turn in range(MOST_TOPICS):
        sums = (hits, size, price + TOPIC_PRICES[turn])
        start = -1
        for last in range(len(flags)):
            if starts[last] > 0:
                start = last
            if flags[last] & (CHATTER | SOUND | COLON):
                start = -1
            end = last + 1
            is_topic = start >= 0 and ends[last] > 0 and not flags[last] & DANGLING
            fits = end - start <= LONGEST_TOPIC and words + end - start <= LONGEST_RUN
            if is_topic and fits and (capital[last] > 0 or not flags[last] & (NO_START | NO_END)):
                own_hits, own_size, own_price = sums
                for at in range(start, end):
                    if not flags[at] & SMALL:
                        own_hits, own_size = own_hits + in_title[at], own_size + 1
                        for row in range(turn):
                            own_price -= NOTHING * _has_stem(
                                flags, chosen[row, 0], chosen[row, 1], at
                            )
                own_price += TOPIC_DOUBT_PRICE * (_doubt(starts[start]) + _doubt(ends[last]))
                if 2 * own_hits / own_size - own_price > best:
                    hits, size, price = own_hits, own_size, own_price
                    best, chosen[turn, 0], chosen[turn, 1] = 2 * hits / size - price, start, end
            if ends[last] > 0 or flags[last] & (ENDS_SENTENCE | COMMA):
                start = -1
        if not chosen[turn, 1]:
            break
        words += chosen[turn, 1] - chosen[turn, 0]
    return best


@plain_or_compiled
def _has_stem(flags: Array, start: int, end: int, word: int) -> bool:
    found = False
    for at in range(start, end):
        found |= (flags[at] ^ flags[word]) & STEM == 0
    return found
