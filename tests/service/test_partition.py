"""The decisions of a partition, with no broker."""

import itertools
import operator
import random
from types import SimpleNamespace

import pytest

from stream_seg.errors import InputError
from stream_seg.model.file import load_model
from stream_seg.service.monitoring.channel_metrics import ChannelCollector
from stream_seg.service.processing import checkpoint
from stream_seg.service.processing.routing import ChannelConfig
from stream_seg.tuning import Tuning
from tests.service.support import LINES, Desk, decided, records

HELLO = b'{"text": "Good evening to you."}'
by_channel = operator.itemgetter("channel")  # events keep their order only within a channel


def troubled_feed(chance):
    """Channels that come, pause and go, more than there is room for, with every kind of fault."""
    seconds, messages = 0.0, []
    scripts = [itertools.cycle(LINES[chance.randrange(200) :]) for _ in range(6)]
    for _ in range(25):
        on_air = chance.sample(range(6), chance.randint(1, 4))
        for number in chance.choices(on_air, k=60):
            seconds += 0.25
            line, key = next(scripts[number]), b"channel-%d" % number
            keyless = (None, line[:-1] + b', "channel": "%b"}' % key)
            odd = [[(key, line)] * 2, [(key, line[:9])], [keyless], [(key, b'{"text": "--"}')]]
            sent = chance.choice(odd) if chance.random() < 0.2 else [(key, line)]
            messages += [(*message, seconds) for message in sent]
    return records(*messages)


@pytest.mark.parametrize("seed", range(4))
def test_crashes_at_any_point_change_no_event_and_no_dead_letter(seed, monkeypatch):
    chance, tuning = random.Random(seed), Tuning(early_alerts=True)
    log, limits = troubled_feed(chance), {"silence_timeout": 8, "channel_expiry": 20}
    calm, shaken = (Desk(tuning=tuning, max_channels=4, **limits) for _ in range(2))
    calm.consume(log).commit()
    while shaken.progress[1] < len(log) or shaken.position < len(log):
        end = shaken.position + chance.randrange(80)
        shaken.consume(log, end, is_behind=end < len(log) and chance.random() < 0.7)
        monkeypatch.setattr(checkpoint, "SAVE_SECONDS", chance.choice([0, 60, 60, 60, 60]))
        chance.choice([shaken.commit, shaken.commit, shaken.restart])()
    assert sorted(shaken.events, key=by_channel) == sorted(calm.events, key=by_channel)
    assert sorted(shaken.stories, key=by_channel) == sorted(calm.stories, key=by_channel)
    assert sorted(shaken.letters) == sorted(calm.letters)
    assert {reason for _, reason in calm.letters} == {"malformed", "too_many_channels"}
    assert {event["reason"] for event in calm.events} == {"topic", "silence"}
    assert len({(event["id"], event["status"]) for event in calm.events}) == len(calm.events)


def test_decisions_put_off_in_a_backlog_are_the_same_and_know_their_deciding_message():
    log = records(*((b"a", line) for line in LINES))
    live, behind = Desk(), Desk().consume(log, is_behind=True).consume(log)
    for end in range(len(log)):
        live.consume(log, end + 1)
    taken = [desk.partition.take_transaction().events for desk in (live, behind)]
    assert [event[1:] for event in taken[0]] == [event[1:] for event in taken[1]] != []


def test_the_groups_offset_does_not_pass_a_decision_that_is_put_off(monkeypatch):
    monkeypatch.setattr(checkpoint, "GROUP_OFFSET_SECONDS", -1)
    monkeypatch.setattr("stream_seg.service.processing.partition.PUT_OFF_SECONDS", 600)
    log = records(*((b"a", line) for line in LINES[:40]))
    desk = Desk().consume(log, 1).commit().consume(log, is_behind=True)
    assert desk.partition.take_transaction().group_offset is None
    assert desk.consume(log).partition.take_transaction().group_offset == 40


def test_a_gap_in_timestamps_closes_the_story_and_heartbeats_do_not_prevent_it():
    beats = [(b"a", b'{"text": ""}', seconds) for seconds in range(10, 400, 10)]
    desk = Desk().consume(records((b"a", HELLO, 0), *beats, (b"a", HELLO, 400))).commit()
    [event] = desk.events
    assert (event["reason"], event["word"], event["opening"]) == ("silence", 4, None)
    assert desk.words(b"a") == 8


def test_an_advert_break_is_not_silence():
    assert (
        not Desk().consume(records((b"a", HELLO, 0), (b"a", HELLO, 300))).wait(15).commit().events
    )


@pytest.mark.parametrize("waits", [[500], [7, 20, 41, 62, 500]])
def test_the_timer_gives_the_same_events_as_the_gap_only_sooner(waits):
    log = records(*((b"a", line) for line in LINES[:90]), (b"a", HELLO, 1000), (b"a", HELLO, 1020))
    timed, replayed = Desk().consume(log, 90), Desk().consume(log).commit()
    for seconds in waits:
        timed.wait(seconds).commit().restart().consume(log, 90)
    early = list(timed.events)
    assert timed.consume(log).commit().events == early == replayed.events
    assert timed.stories == replayed.stories
    assert early[-1]["reason"] == "silence"


def test_a_channel_that_has_gone_is_dropped_from_memory_and_from_the_topic():
    desk = Desk().consume(records((b"a", HELLO))).commit().wait(2 * 86400)
    assert (desk.commit().states, desk.partition.channels) == ({b"a": None}, {})
    assert [event["reason"] for event in desk.events] == ["silence"]
    assert [story["text"] for story in desk.stories] == ["Good evening to you."]


def test_an_idle_channel_is_saved_after_a_minute_so_that_a_restart_replays_little(monkeypatch):
    log = records((b"a", HELLO), (b"a", HELLO), (b"a", HELLO))
    desk = Desk().consume(log, 1).commit().consume(log).commit()
    assert desk.progress == (1, 3)
    monkeypatch.setattr(checkpoint, "SAVE_SECONDS", 0)
    assert desk.partition.checkpoint.is_due()
    assert desk.commit().progress == (3, 3)


def test_repeat_removal_survives_a_restart():
    log = records(*((b"a", line) for line in LINES[:20] + LINES[15:]))
    desk = Desk().consume(log, 20).commit(leaving=True)
    desk.restart()
    assert [event["word"] for event in desk.consume(log).commit().events] == decided()


def test_another_model_carries_on_mid_story():
    log = records(*((b"a", line) for line in LINES))
    desk = Desk().consume(log, 150).commit(leaving=True)
    before = len(desk.events)
    desk.use("paper")
    desk.restart()
    last, first = desk.consume(log).commit().events[before - 1 : before + 1]
    assert (last["model"], first["model"]) == (load_model().id, load_model("paper").id)
    assert first["ended"]["words"] == first["word"] - last["word"]
    assert desk.words(b"a") == Desk().consume(log).words(b"a")


def test_a_tuning_that_the_model_cannot_meet_stops_the_start():
    with pytest.raises(InputError, match="early alerts"):
        Desk("paper", Tuning(early_alerts=True))


def test_a_turn_ends_when_its_time_is_up_so_that_a_flood_cannot_hold_the_engine(monkeypatch):
    monkeypatch.setattr("stream_seg.service.processing.partition.TURN_SECONDS", -1)
    desk = Desk()
    next(desk.turns(records(*[(b"flood", HELLO, 0)] * 5000)))
    assert 0 < desk.words(b"flood") < 10_000


def test_a_slow_model_holds_up_no_other_channel_and_gives_the_same_through_crashes(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(ChannelConfig, "is_slow", property(lambda own: own.tuning.explain))
    monkeypatch.setattr("stream_seg.service.processing.partition.TURN_SECONDS", -1)
    (tmp_path / "channels.toml").write_text("[slow]\nexplain = true")
    log = records(*((key, line) for line in LINES for key in (b"slow", b"quick")))
    calm, shaken = (Desk(channels=tmp_path / "channels.toml") for _ in range(2))
    list(shaken.turns(log))
    assert {event["channel"] for event in shaken.commit().events} == {"quick"}
    for _ in range(4):
        for _ in range(9):
            shaken.partition.work_slowly()
        list(shaken.commit().restart().turns(log))
    for desk in (calm, shaken):
        desk.consume(log).commit()
    assert sorted(shaken.stories, key=by_channel) == sorted(calm.stories, key=by_channel)
    assert {story["channel"] for story in calm.stories} == {"slow", "quick"}


def test_channel_labels_are_capped_and_stay_with_their_channels():
    log = records(*((b"%d" % number, HELLO) for number in range(9)))
    desk, collector = Desk().consume(log, 3), ChannelCollector(limit=3)
    collector.partitions[0] = desk.partition.channels
    list(collector.collect())
    desk.consume(log)
    found = {family.name: family.samples for family in collector.collect()}
    assert {s.labels["channel"] for s in found["stream_seg_channel_words"]} == {"0", "1", "2"}
    assert found["stream_seg_unlabelled_channels"][0].value == 6


def test_channels_that_fall_due_together_are_not_all_saved_at_once(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(checkpoint, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    log = records(*((b"%d" % (n % 120), HELLO, 0) for n in range(240)))
    desk = Desk().consume(log, 120).commit().consume(log).commit()
    saved = []
    for now.seconds in (61, 63, 66, 71):
        saved.append(len(desk.partition.take_transaction().states))
    assert saved == [50, 0, 50, 20]
