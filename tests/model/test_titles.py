import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_seg import jit, segment
from stream_seg.model.titles import TITLE_WORDS, make_title
from stream_seg.presets import BUNDLED
from stream_seg.text.spelling import plain_forms
from stream_seg.text.words import split_words
from tests.engine.streams import newscast

NATO = (
    "Good evening, and thanks for joining us. >> NATO has sent two warships to the Baltic Sea "
    "after a cable was cut on Tuesday. The warships will patrol near Finland. Back to you, Tom."
)
FORMS = {
    "as written": str,
    "in capitals": str.upper,
    "bare": lambda text: " ".join(plain_forms(split_words(text)[0])),
}
in_every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def words(text):
    return plain_forms(split_words(text)[0])


@in_every_form
def test_the_title_is_the_news_in_normal_case(form):
    title = make_title(form(NATO), ["warships", "nato", "baltic"])
    assert title == "NATO has sent two warships to the Baltic Sea"


@in_every_form
@pytest.mark.parametrize(
    ("text", "claim", "qualifier"),
    [
        ("Police say the mayor stole money from the city pension fund.", "stole", "say"),
        ("The mayor stole money from the city pension fund, police said.", "stole", "said"),
        (
            "The minister took bribes from the builders of the new airport in Leeds for ten years,"
            " according to prosecutors.",
            "took",
            "according",
        ),
        ("It is not true that the vaccine causes heart attacks in children.", "causes", "not"),
        ("Auditors found no evidence of widespread election fraud in Georgia.", "fraud", "no"),
        ("The company denies that its chemical plant poisoned the river.", "poisoned", "denies"),
        ("Reports that the army has seized the airport in Lagos are false.", "seized", "false"),
        ("There is a risk that the dam above Leeds has started to collapse.", "started", "risk"),
        ("The union will close every port in Texas if the talks fail.", "close", "if"),
        ("The jury didn`t find that the doctor killed three patients.", "killed", "didn't"),
    ],
)
def test_a_claim_keeps_its_negation_or_attribution(form, text, claim, qualifier):
    for story in (text, f"Good evening. {text} We will have more on that story later."):
        title = words(make_title(form(story), [claim]))
        assert claim not in title or qualifier in title


def test_a_long_sentence_loses_its_middle_and_not_its_attribution():
    text = "He took them from the people who built it for ten years or more, according to police."
    assert make_title(text, []) == "He took them from the people who built… according to police"


def test_a_superlative_keeps_its_limit():
    text = "The holiday weekend in Florida is expected to be the busiest travel period in 20 years."
    title = make_title(text, ["holiday", "weekend", "travel"])
    assert "busiest" not in title or title.endswith(("20 years", "…"))


def test_a_question_does_not_become_a_statement():
    title = make_title("So the mayor stole money from the pension fund?", ["mayor", "stole"])
    assert "stole" not in title or title.endswith("?")


def test_talk_with_no_clause_to_quote_gets_its_topics():
    talk = (
        "Well, you know, I think we have to talk about Brexit. I mean, we all worry about the "
        "trade deal, and I keep asking myself what we get from Brexit, and the trade deal."
    )
    assert make_title(talk, ["brexit", "trade", "deal"]) == "Brexit and the trade deal"


@in_every_form
def test_the_newscast_s_titles_are_short_and_its_own(form):
    for story in segment(BUNDLED / "newscast.srt"):
        title = make_title(form(story.text), story.keywords)
        own = words(title)
        assert 1 <= len(own) <= 12
        assert set(own) <= {*words(story.text)[:TITLE_WORDS], "and"}
        assert own[-1] not in ("the", "a", "of", "to", "and", "in", "for", "with")
        assert not title[0].islower() and ">>" not in title


def test_words_past_the_opening_change_nothing():
    opening = " ".join(split_words(NATO * 9)[0][:TITLE_WORDS])
    assert make_title(f"{opening} Iran has banned tea.", ["iran"]) == make_title(opening, ["iran"])


@pytest.mark.parametrize(
    ("text", "keywords", "title"),
    [
        ("", [], ""),
        (" >> -- ♪ ", [], ""),
        ("Floods.", [], "Floods"),
        ("Not Pope Francis'.", [], "Not Pope Francis"),
        ("They call it 'progress'.", [], "They call it 'progress'"),
        ("[MUSIC] >> RAIL FARES RISE.", [], "Rail fares rise"),
        (
            "Guten Abend. Die Bundesregierung erhöht die Renten nicht. Das Wetter bleibt kalt.",
            ["renten"],
            "Die Bundesregierung erhöht die Renten nicht",
        ),
        (
            "El gobierno aprobó ayer una nueva reforma laboral, que reducirá la jornada de todos "
            "los trabajadores.",
            ["reforma"],
            "El gobierno aprobó ayer una nueva reforma laboral…",
        ),
        ("各位观众晚上好。今年全国粮食产量再创新高。", ["粮食"], "今年全国粮食产量再创新高"),
    ],
)
def test_short_text_and_other_languages_get_a_plain_sentence(text, keywords, title):
    assert make_title(text, keywords) == title


@in_every_form
def test_titles_are_the_same_before_and_after_their_kernels_are_compiled(monkeypatch, form):
    stories = segment(form(newscast()))

    def titles():
        return [make_title(story.lead, story.keywords) for story in stories]

    monkeypatch.setattr(jit, "PLAIN_CALLS", 0)
    compiled = titles()
    monkeypatch.setattr(jit, "PLAIN_CALLS", math.inf)
    assert len(set(compiled)) > 5 and titles() == compiled


ODD = ["\x1b[2J", "\u202e", "\0", "\ud800", "<b>", '"', "(", ">>>", "\n", "x" * 999, "中", "ß", "İ"]
pieces = st.sampled_from([*ODD, *NATO.split(), " ", " ", " "]) | st.text(max_size=8)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(pieces, max_size=60), st.sampled_from(["", " "]), st.lists(pieces, max_size=7))
def test_any_text_gets_one_short_clean_line(parts, between, keywords):
    title = make_title(between.join(parts), keywords)
    assert len(title.split()) <= 12 and len(title) < 2500
    assert not re.search("[\0-\x1f\u202e\ud800-\udfff]|>>", title)
