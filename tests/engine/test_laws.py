"""What holds for every model, on any stream."""

import gc
import random
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest

from stream_seg import Segmenter, Tuning, load_model
from stream_seg.engine.engine import BLOCK
from tests.engine.streams import calls, events_of, fed, newscast, stream, without_punctuation

TUNINGS = [
    Tuning(),
    Tuning(early_alerts=True, explain=True),
    Tuning(sensitivity=0.95, early_alerts=True, ignore_markers=True),
    Tuning(sensitivity=0.9, min_words=40, max_words=90, early_alerts=True),
    Tuning(sensitivity=0.02, max_words=7),
    Tuning(sensitivity=0.9, max_delay=0),
    Tuning(sensitivity=0.9, max_delay=3, early_alerts=True, explain=True),
    Tuning(sensitivity=0.8, max_delay=15, max_words=120, early_alerts=True),
]


@pytest.fixture(params=range(len(TUNINGS)))
def case(request, model):
    tuning = TUNINGS[request.param]
    tuning = tuning if model.early else replace(tuning, early_alerts=False)
    return model, tuning, stream(request.param)


def test_events_do_not_depend_on_how_the_words_are_cut(case):
    model, tuning, words = case
    by_word = events_of(model, tuning, calls(words, 1))
    assert by_word
    for longest in (7, 10_000):
        assert events_of(model, tuning, calls(words, longest)) == by_word


@pytest.mark.parametrize("form", [str, without_punctuation])
def test_a_whole_text_gives_what_its_words_give(model, form):
    text = " ".join([form(newscast())] * 4)
    assert len(text.split()) > BLOCK
    whole = events_of(model, Tuning(), [(text,)])
    assert whole
    assert events_of(model, Tuning(), zip(text.split())) == whole


def test_events_do_not_depend_on_saves_and_restores(case):
    model, tuning, words = case
    arguments, rng = list(calls(words, 4)), random.Random(1)
    segmenter, events = Segmenter(model, tuning), []
    for call in arguments:
        events += segmenter.feed(*call)
        if rng.random() < 0.15:
            segmenter = Segmenter.restore(segmenter.snapshot(), model, tuning)
    assert events + segmenter.flush() == events_of(model, tuning, arguments)


def test_channels_do_not_affect_each_other(model):
    feeds = [list(calls(stream(seed, 700), 5)) for seed in (7, 8)]
    segmenters, events = [Segmenter(model), Segmenter(model)], [[], []]
    for turn in range(max(map(len, feeds))):
        for channel in (0, 1):
            events[channel] += fed(segmenters[channel], feeds[channel][turn : turn + 1])
    assert events == [fed(Segmenter(model), feed) for feed in feeds]


def test_an_event_comes_with_the_word_that_decides_it(case):
    model, tuning, words = case
    segmenter, head = Segmenter(model, tuning), model.confirmed
    for call in calls(words, 1):
        for event in segmenter.feed(*call):
            # A word that comes too late for a deadline sets the decision off, but has no say.
            assert segmenter.words - (event.word + event.delay_words) in (0, 1)
            assert event.delay_words <= min(head.scorer.lookahead + 2 * head.radius + 40, 250)


def test_stories_tile_the_stream_within_their_limits(case):
    model, tuning, words = case
    confirmed = [e for e in events_of(model, tuning, calls(words, 9)) if e.status == "confirmed"]
    edges = [0, *(event.word for event in confirmed)]
    assert [event.ended.words for event in confirmed] == [b - a for a, b in pairwise(edges)]
    for event in confirmed:
        assert max(tuning.min_words, 1) <= event.ended.words <= (tuning.max_words or len(words))
        assert event.start == words[event.word].start


@pytest.mark.parametrize("seed", range(12))
def test_every_alert_has_one_outcome_under_its_id(live, seed):
    tuning, arguments = TUNINGS[1 + seed % 3], list(calls(stream(seed), 9))
    events = events_of(live, tuning, arguments)
    histories = {}
    for event in events:
        histories.setdefault(event.id, []).append(event.status)
    assert ["provisional", "confirmed"] in histories.values()
    for history in histories.values():
        assert history in (
            ["confirmed"],
            ["provisional", "confirmed"],
            ["provisional", "retracted"],
        )
    plain = events_of(live, replace(tuning, early_alerts=False), arguments)
    assert [e.word for e in events if e.status == "confirmed"] == [e.word for e in plain]


@pytest.mark.parametrize("seed", range(6))
def test_another_model_or_tuning_can_take_over_at_any_point(seed):
    rng, events = random.Random(seed), []
    segmenter = Segmenter(load_model())
    for call in calls(stream(seed), 9):
        events += segmenter.feed(*call)
        if rng.random() < 0.2:
            model, tuning = load_model(rng.choice(["live", "paper"])), rng.choice(TUNINGS)
            tuning = tuning if model.early else replace(tuning, early_alerts=False)
            segmenter = Segmenter.restore(segmenter.snapshot(), model, tuning)
        if rng.random() < 0.02:
            events += segmenter.silence() if rng.random() < 0.5 else segmenter.flush()
    events += segmenter.silence()
    confirmed = [event for event in events if event.status == "confirmed"]
    assert sum(event.ended.words for event in confirmed) == segmenter.words
    assert all(event.ended.words > 0 for event in confirmed)
    pairs = Counter((event.id, event.status) for event in events)
    assert max(pairs.values()) == 1
    for alert in (event for event in events if event.status == "provisional"):
        assert pairs[alert.id, "confirmed"] + pairs[alert.id, "retracted"] == 1


@pytest.mark.parametrize("sensitivity", [0.5, 0])
def test_memory_does_not_grow_with_the_stream_or_the_story(live, sensitivity):
    arguments = list(calls(stream(3, 3000), 7))
    segmenter = Segmenter(live, Tuning(sensitivity=sensitivity, ignore_markers=True))
    fed(segmenter, arguments)
    tracemalloc.start()
    held = []
    for rounds in (2, 12):
        fed(segmenter, arguments * rounds)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] < held[0] + 30_000
    assert len(segmenter.snapshot()) < 15_000


def test_decisions_can_be_put_off(case):
    model, tuning, words = case
    arguments, segmenter, events = list(calls(words, 2)), Segmenter(model, tuning), []
    for count, call in enumerate(arguments):
        segmenter.add(*call)
        events += segmenter.decide() if count % 200 == 0 else []
    assert events + segmenter.flush() == events_of(model, tuning, arguments)
