import json
import random
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_seg.errors import InputError
from stream_seg.text.cleaning import Cleaner
from stream_seg.text.cleaning.cleaner import Steps
from stream_seg.text.message import Cue, Message
from stream_seg.text.piece import Piece
from stream_seg.text.words import split_words
from tests.formats.samples import in_turn
from tests.text.cleaned import WORDS, kept, message, restored, said, speech, stored

# Written by version 0.1.0's `RepeatFilter.snapshot()`.
V1 = json.loads((Path(__file__).parent / "cleaner-v1.json").read_text())


def from_v1(name):
    return restored(Cleaner.from_v1(bytes.fromhex(V1[name])))


def with_restarts(cues, **fields):
    cleaner, found = Cleaner(), []
    for cue in cues:
        cleaner = restored(cleaner)
        found += kept([cue], cleaner, **fields)
    return found, stored(cleaner)


cues = st.tuples(
    st.none() | st.sampled_from([0.0, 0.5, 1.0, 2.0, 3.0, 70.0, 400.0]),
    st.none() | st.sampled_from([0.0, 1.0, 2.0, 3.0, 401.0]),
    st.text("aB \n.:天♪", max_size=12),
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(cues, max_size=25), st.booleans())
def test_a_restart_at_any_point_changes_nothing(cues, bare):
    found, _ = with_restarts(cues, has_bare_times=bare)
    assert found == kept(cues, has_bare_times=bare)
    assert all(piece.text.strip() and "\n" not in piece.text for piece in found)


@pytest.mark.parametrize("seed", range(12))
def test_the_early_exit_for_a_word_changes_neither_words_nor_state(seed):
    """A restored cleaner takes its first word through every step."""
    rng, cues, at = random.Random(seed), [], 0.0
    odd = ["Ana Ruiz:", "Ana:", ">>", "♪", "the mill", "a\nb", "天", "café", "[Speaker_1]", "(a)"]
    for _ in range(400):
        at += rng.choice([0.3] * 20 + [0, 0.1, 3, 100, -0.5, -at])
        end = rng.choice([at + 0.3] * 12 + [None, at, at - 1, at + 0.6, at + 3, at + 300])
        text = rng.choice(odd if rng.random() < 0.08 else WORDS[: 2 + seed])
        cues += [(at, end, text, rng.choice([None] * 5 + ["S1", "x" * 300]))]
        cues += cues[-rng.randint(1, 4) :] * (rng.random() < 0.03)
    cleaner = Cleaner()
    found = kept(cues, cleaner, has_bare_times=True)
    assert (found, stored(cleaner)) == with_restarts(cues, has_bare_times=True)


def test_every_field_of_every_step_is_stored():
    steps, state = Steps(), Cleaner().state()
    assert steps.__struct_fields__ == state.__struct_fields__
    for name in steps.__struct_fields__:
        if isinstance(step := getattr(steps, name), msgspec.Struct):
            fields = set(step.__struct_fields__) - {"undigested_texts", "undigested_times"}
            assert fields == set(getattr(state, name).__struct_fields__)


def test_ordinary_state_is_small():
    cleaner = Cleaner()
    kept(in_turn(*speech(0, 600, longest=30), seconds=9), cleaner)
    assert len(stored(cleaner)) < 3000


@pytest.mark.parametrize("words", [150, 100_000])
def test_state_is_bounded(words):
    cleaner, name = Cleaner(), "𝔸" * 5000
    long = [(n, n + 1, f"{n} " + "𝔹𝔹𝔹 " * 9000, name) for n in range(3)]
    kept(long + long[1:], cleaner)
    parts = [Piece("𝔹" * 20, 9, 10, "A")] * words
    cleaner.clean(Message("final", [Cue(Piece("𝔹" * 20 * words, 9, 10, name), parts, "turn")]))
    assert cleaner.is_holding == (words == 150)
    assert len(stored(cleaner)) < 60_000


def test_a_long_run_is_split_and_a_long_name_cut():
    (piece,) = kept([(0, 1, "a" * 20_000 + " end", "n" * 999)])
    assert ([len(run) for run in piece.text.split()], piece.speaker) == (
        [8000, 8000, 4000, 3],
        "n" * 200,
    )


@pytest.mark.parametrize(
    "marks", [["♪ ♪"] * 2000, ["- " * 9000], ["=" * 90_000], ["Go " + ". " * 999]]
)
def test_marks_in_a_row_are_bounded_and_the_last_are_kept(marks):
    texts = ["Hello.", *marks, "♪ " * 900 + ">>> Rain", "is due."]
    words, _ = split_words(said((None, None, text) for text in texts))
    assert words[-3].endswith("♪ >>> Rain")
    assert 500 < max(map(len, words)) <= 1000 + len("Rain")


def test_a_lone_surrogate_is_replaced():
    cleaner = Cleaner()
    assert said([(0, 1, "a"), (1, 2, "b\ud800")], cleaner) == "a b?"
    assert stored(cleaner)


def test_version_1_still_knows_a_resend_and_an_airing():
    airing = [(3.0 * n, 3.0 * n + 3, f"This is line {n}.") for n in range(31)]
    assert kept(airing[20:], from_v1("bulletin")) == kept(airing[30:])
    assert kept(airing, from_v1("bulletin")) == kept(airing)
    assert kept(airing, from_v1("empty")) == kept(airing)


def test_version_1_keeps_rolling():
    assert said([(4, 6, "IS FOR\nSALE.")], from_v1("rolling")) == "SALE."


def test_the_words_that_version_1_held_come_out():
    chant, cleaner = "We want the pier.", from_v1("chant")
    assert cleaner.is_holding
    assert list(cleaner.flush()) == [Piece(chant, 6, 8), Piece(chant, 8, 10)]
    assert said([(10, 12, "Next.")], from_v1("chant")) == f"{chant} {chant} Next."


def test_a_turn_that_version_1_passed_is_not_doubled_by_its_formatted_twin():
    twin = Cue(Piece("Rain is due.", 0.0, 3.0), revises="\0turn 0")
    assert not from_v1("turn").clean(Message("final", [twin]))
    assert from_v1("turn").clean(message((3, 4, "Next.")))


@pytest.mark.parametrize("data", [b"", b"\x93\x01", bytes.fromhex(V1["bulletin"])[:-3]])
def test_damaged_state_is_refused(data):
    with pytest.raises(InputError, match="damaged"):
        Cleaner.from_v1(data)
