"""The `neural` model. tests/engine checks that it keeps the laws of every model."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest

from stream_seg import load_model
from stream_seg.errors import ModelError
from stream_seg.formats.files import read_pieces
from stream_seg.model.head import REACH, Context
from stream_seg.model.model import Model
from stream_seg.model.neural import LOOKBACK, Windows
from stream_seg.model.transformer import LONGEST_WINDOW, OUTPUTS, Transformer
from stream_seg.model.transformer_input import SPECIAL_PIECES, Tokenizer
from stream_seg.text.spelling import spell
from stream_seg.text.words import split_words
from stream_seg_trainer.data.encoding import candidates_of, read_words, spelled, with_candidates
from tests.engine.streams import NEWSCAST

PIECES = [*SPECIAL_PIECES, "rain", "cafe", "s", "##s", "##y", "don", "t"]


@pytest.fixture(scope="module")
def neural():
    return load_model("neural")


def context_of(model, words, gaps):
    statistics = model.statistics
    codes = with_candidates(spelled(words, gaps, statistics.vocabulary), statistics.splitter)
    context = Context(words, codes, *np.zeros((2, len(words)), np.float32))
    places = candidates_of(codes)
    context.early[places] = model.early.scorer.score(context, places)
    return context, places[context.early[places] >= model.confirmed.gate]


def with_a_fresh_cache(scorer):
    transformer = Transformer.from_arrays(scorer.inputs.transformer.arrays())
    return replace(scorer, inputs=replace(scorer.inputs, transformer=transformer))


def tokens_of(text):
    tokenizer, words = Tokenizer(PIECES), split_words(text)[0]
    return tokenizer.tokens(tokenizer.spell(words), spell(words).codes)


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("RAINY, Café's. Don’t?", "rain ##y cafe s . don t ?"),
        ("rain . rain", "rain . rain"),
        ("rainssssss zzz 雨", "rain ##s ##s [UNK] [UNK]"),
    ],
)
def test_words_become_pieces(text, pieces):
    assert [PIECES[at] for at in tokens_of(text).ids] == ["[CLS]", *pieces.split(), "[SEP]"]


def test_case_commas_and_speakers_change_only_the_marks():
    plain, captioned = tokens_of("rainy cafe rain"), tokens_of("rainy, >> cafe RAIN")
    assert plain.ids.tolist() == captioned.ids.tolist()
    assert np.flatnonzero((plain.marks != captioned.marks).any(1)).tolist() == [1, 3, 4]


def test_the_longest_window_of_the_longest_words_can_be_read(neural):
    words = ["qzxjvkwq" * 8 + "?"] * LONGEST_WINDOW
    outputs = neural.confirmed.scorer.inputs.transformer.read(words, spell(words).codes)
    assert outputs.shape == (LONGEST_WINDOW, len(OUTPUTS))
    assert np.isfinite(outputs).all()


def test_the_transformer_finds_a_change_of_subject_in_bare_words(neural):
    before = (
        "firefighters say the blaze began in the kitchen and spread to the roof before crews "
        "arrived nobody was hurt but the family has lost its home and the cause of the fire is "
        "still under investigation "
    )
    after = (
        "the central bank raised interest rates today for the third time this year saying that "
        "inflation remains too high and stocks fell sharply on the news as investors sold shares"
    )
    words = (before + after).split()
    outputs = neural.confirmed.scorer.inputs.transformer.read(words, spell(words).codes)
    assert 5 + outputs[5:, OUTPUTS.index("boundary")].argmax() == len(before.split())


def test_likely_candidates_share_windows():
    windows = Windows(before=40, after=60, shared=30, gate=0.1)
    scores = {10: 0.05, 20: 0.2, 30: 0.01, 50: 0.9, 51: 0.5, 82: 0.05}
    assert windows.anchors([*scores], [*scores.values()]) == [None, 20, 20, 20, 51, None]


def test_a_sure_candidate_needs_no_window_but_may_share_one():
    windows = Windows(before=40, after=60, shared=30, gate=0.1, sure=0.9)
    scores = {10: 0.95, 50: 0.3, 60: 0.95}
    assert windows.anchors([*scores], [*scores.values()]) == [None, 50, 50]


@pytest.mark.parametrize("seed", range(5))
def test_an_anchor_depends_only_on_the_lookback(seed):
    rng, windows = random.Random(seed), Windows(before=40, after=60, shared=30, gate=0.3)
    places = sorted(rng.sample(range(1, 1000), 120))
    q = [rng.random() for _ in places]
    for last, anchor in enumerate(windows.anchors(places, q)):
        span = slice(np.searchsorted(places, places[last] - LOOKBACK), last + 1)
        assert windows.anchors(places[span], q[span])[-1] == anchor


def test_a_score_reads_only_its_own_words_and_no_cache(neural):
    words, gaps = read_words(read_pieces(NEWSCAST))
    whole, places = context_of(neural, words, gaps)
    scorer = neural.confirmed.scorer
    q, apart = scorer.score(whole, places), with_a_fresh_cache(scorer)
    assert (q != scorer.live.score(whole, places)).sum() > 10
    for place, expected in reversed(list(zip(places.tolist(), q, strict=True))):
        first, end = max(place - REACH, 0), place + scorer.lookahead
        own = {at - first: gap for at, gap in gaps.items() if first <= at < end}
        context, _ = context_of(neural, words[first:end], own)
        assert apart.score(context, np.array([place - first])) == expected


def test_evidence_names_both_parts(neural):
    context, places = context_of(neural, *read_words(read_pieces(NEWSCAST)))
    scorer = neural.confirmed.scorer
    best = int(places[scorer.score(context, places).argmax()])
    names = [one.feature for one in scorer.explain(context, best)]
    assert {*scorer.live.inputs.names} < {*names}
    assert any(name.startswith("transformer") for name in names)
    assert all(math.isfinite(row.multiplier) for row in scorer.features())


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("graph", lambda graph: graph[:1000]),
        ("pieces", lambda pieces: pieces[:50]),
        ("pieces", lambda pieces: np.append(pieces, np.frombuffer(b"\nzq", np.uint8))),
        ("lengths", lambda _: np.array([20, 100, 10])),
        ("lengths", lambda _: np.array([20, 40, 40])),
        ("gate", lambda gates: gates[:0]),
        ("weights", lambda weights: weights[1:]),
    ],
)
def test_a_damaged_transformer_is_refused(neural, name, damage):
    arrays, key = neural.arrays(), f"confirmed.transformer.{name}"
    with pytest.raises(ModelError):
        Model.from_arrays(arrays | {key: damage(arrays[key])}, neural.about)
