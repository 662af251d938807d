"""Neither one wrong timestamp nor a steady skew causes a silence or an expiry."""

import time

import pytest

from stream_seg.text.words import count_words
from tests.service.support import LINES, LONG_AGO_MS, PIECES, Desk, records

COUNT, DAY = 90, 86400
SAID = " ".join(piece.text for piece in PIECES[:COUNT])
TRUE = [piece.start for piece in PIECES[:COUNT]]
NOW = time.time() - LONG_AGO_MS / 1000


def run(seconds, batch):
    log, desk = records(*((b"a", *sent) for sent in zip(LINES, seconds, strict=False))), Desk()
    for end in range(batch, len(log) + batch, batch):
        desk.consume(log, end).commit()
        if end % 11 == 0:
            desk.restart()
    return desk.consume(log).wait(15).commit()


def silences(desk):
    return [event["word"] for event in desk.events if event["reason"] == "silence"]


def assert_undisturbed(desk):
    assert silences(desk) == []
    desk.wait(500).commit()
    assert " ".join(story["text"] for story in desk.stories) == SAID
    assert silences(desk) == [sum(story["words"] for story in desk.stories)]
    times = [story[name] for story in desk.stories for name in ("start_time", "end_time")]
    assert times == sorted(times)


@pytest.mark.parametrize("batch", [1, 1000])
@pytest.mark.parametrize("place", [0, 40])
@pytest.mark.parametrize("error", [-2 * DAY, -400, 400, 2 * DAY, 1e10])
def test_one_wrong_timestamp(error, place, batch):
    desk = run([true + error * (at == place) for at, true in enumerate(TRUE)], batch)
    assert_undisturbed(desk)
    if place:
        assert (
            desk.stories[-1]["end_time"]
            == run(TRUE, 1000).wait(500).commit().stories[-1]["end_time"]
        )


def test_a_last_timestamp_in_our_own_future():
    assert_undisturbed(run([*TRUE[:-1], NOW + DAY], 1))


@pytest.mark.parametrize("batch", [1, 1000])
@pytest.mark.parametrize("turn", [1, 2, 3])
@pytest.mark.parametrize("skew", [-420, 420])
def test_two_producers_whose_clocks_differ(skew, turn, batch):
    assert_undisturbed(run([t + skew * (at // turn % 2) for at, t in enumerate(TRUE)], batch))


def test_a_clock_that_is_set_forward_past_ours():
    assert_undisturbed(run([NOW - 100 + t + 1000 * (at > 20) for at, t in enumerate(TRUE)], 1))


def test_a_restart_during_a_pause_of_a_channel_whose_clock_is_slow():
    desk = run(TRUE, 1000).commit(leaving=True).restart()
    assert_undisturbed(desk.wait(100).commit())


@pytest.mark.parametrize("batch", [1, 1000])
@pytest.mark.parametrize("first", [50, COUNT - 1])
def test_a_real_gap_is_a_silence_also_after_a_wrong_timestamp(first, batch):
    desk = run([t + 400 * (at >= first or at == 30) for at, t in enumerate(TRUE)], batch)
    assert silences(desk) == [count_words(" ".join(piece.text for piece in PIECES[:first]))]


def test_a_gap_of_days_is_an_expiry():
    desk = run([t + 2 * DAY * (at >= 50) for at, t in enumerate(TRUE)], 1000).wait(500).commit()
    assert [story["word"] for story in desk.stories].count(0) == 2
    assert " ".join(story["text"] for story in desk.stories) == SAID


def test_a_lone_message_between_pauses_is_a_story_though_the_feeds_clock_stands_still():
    desk = run([t + 400 * ((at >= 40) + (at >= 41)) for at, t in enumerate(TRUE)], 1000)
    assert len(silences(desk)) == 2


def test_a_wrong_timestamp_just_after_a_silence_causes_no_second_one():
    seconds = [t + 3000 * (at >= 40) - 400 * (at == 40) for at, t in enumerate(TRUE)]
    log = records(*((b"a", *sent) for sent in zip(LINES, seconds, strict=False)))
    desk = (
        Desk().consume(log, 40).wait(3000).consume(log, 41).wait(0).consume(log).wait(15).commit()
    )
    assert len(silences(desk)) == 1


def test_a_first_message_that_came_on_time_is_believed_by_the_next_worker(monkeypatch):
    """No timer saw the pause after it, as no worker was running."""
    log = records(*((b"a", LINES[at], TRUE[at] + 400 * (at > 0)) for at in range(COUNT)))
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: log[0].timestamp / 1000)
        desk = Desk().consume(log, 1).commit()
    assert silences(desk.restart().consume(log).commit()) == [count_words(PIECES[0].text)]
