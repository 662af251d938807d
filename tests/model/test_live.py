"""The compiled `live` scorer against a plain restatement, and the laws that the engine needs."""

import lzma
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import astuple

from stream_seg import load_model
from stream_seg.model.head import REACH, Context
from stream_seg.text.piece import Piece
from stream_seg_trainer.data.encoding import candidates_of, read_words, spelled, with_candidates
from tests.engine.streams import STEP, stream
from tests.model import restatement

FROZEN = Path(__file__).parents[1] / "engine/frozen/live-v1.model.xz"


@pytest.fixture(scope="module", params=["bundled", "version 1"])
def model(request, tmp_path_factory):
    """The older model has kinds of feature that the bundled one lacks."""
    if request.param == "bundled":
        return load_model("live")
    path = tmp_path_factory.mktemp("frozen") / "live.model"
    path.write_bytes(lzma.decompress(FROZEN.read_bytes()))
    return load_model(path)


def context_of(model, seed):
    pieces = [Piece(w.text, w.start, w.start + STEP, w.speaker) for w in stream(seed, 1200)]
    words, gaps = read_words(pieces)
    statistics = model.statistics
    codes = with_candidates(spelled(words, gaps, statistics.vocabulary), statistics.splitter)
    context = Context(words, codes, *np.zeros((2, len(codes)), np.float32))
    statistics.topicality.fill(codes, 0, context.topicality)
    places = candidates_of(codes)
    context.early[places] = model.early.scorer.score(context, places)
    return context, places


@pytest.mark.parametrize("seed", [0, 1])
def test_features_and_scores_agree_with_the_restatement(model, seed):
    context, places = context_of(model, seed)
    places = np.unique([*places[:2], *places[::9], *places[-3:]])  # both ends cut spans short
    for head in model.heads.values():
        scorer, lexicon = head.scorer, model.lexicon
        rows, q = scorer.inputs.compute(context, places), scorer.score(context, places)
        for position, row, own in zip(places.tolist(), rows, q, strict=True):
            given = restatement.phrase_scores(
                lexicon.phrases, context.codes, position, scorer.lookahead
            )
            plain = restatement.features(scorer.inputs.spec, lexicon, context, position, given)
            assert row == pytest.approx(plain, abs=1e-4)
            assert own == pytest.approx(restatement.probability(scorer.network, plain), abs=1e-4)


def test_a_score_is_the_same_alone_and_without_the_words_out_of_reach(model):
    context, places = context_of(model, 2)
    for head in model.heads.values():
        scorer = head.scorer
        for position, q in zip(places[::5], scorer.score(context, places)[::5], strict=True):
            first = max(position - REACH, 0)
            near = Context(*(own[first : position + scorer.lookahead] for own in astuple(context)))
            assert scorer.score(near, np.array([position - first])) == q


def test_the_kind_reads_only_the_codes_and_its_probability_is_the_largest_of_three(model):
    context, _ = context_of(model, 3)
    blank = Context([], context.codes, *np.zeros((2, len(context.codes)), np.float32))
    for start, end in [(0, 1), (0, 40), (100, 400), (-5000, 900), (1190, len(context.codes))]:
        [(kind, probability)] = model.kinds.classify(context, [(start, end)])
        assert [(kind, probability)] == model.kinds.classify(blank, [(start, end)])
        assert 1 / 3 <= probability <= 1


def test_stories_get_the_same_kinds_together_as_alone(model):
    context, _ = context_of(model, 4)
    spans = [(-30, 1), (1, 2), (2, 502), (502, 1100), (1150, len(context.codes))]
    alone = [model.kinds.classify(context, [span])[0] for span in spans]
    assert model.kinds.classify(context, spans) == alone
