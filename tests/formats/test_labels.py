import pytest

from stream_seg.errors import InputError
from stream_seg.formats.labels.alignment import align, marker_starts, place_labels
from stream_seg.formats.labels.files import Label, labels_beside, read_labels
from stream_seg.text.piece import Piece
from tests.formats.samples import CASES, in_turn, srt, vtt

EXPECTED = [Label(0, "Café", "story"), Label(75, "Break", "break"), Label(3723, "Teaser", "teaser")]
ROWS = "0,Café\n75,Break\n3723,Teaser\n"
CHAPTERS = vtt((0, 75, "Café"), (75, 3723, "Break"), (3723, 4000, "Teaser"))


def aligned(*arguments, **options):
    return align(place_labels(*arguments, **options))


def stories(*starts):
    return [Label(start, "", "story") for start in starts]


@pytest.mark.parametrize(
    "content",
    [
        "start,title\n" + ROWS,
        ROWS,
        "00:00:00,Café\n00:01:15,Break\n01:02:03,Teaser\n",
        ("sep=;\nSTART;TITLE\n" + ROWS.replace(",", ",0;")).encode("cp1252"),
        ("Start Time\tSlug\r\n" + ROWS.replace(",", "\t")).encode("utf-16"),
        " Begin (s) | Story \r" + ROWS.replace(",", " | "),
        "Start times of 3 May,,\n,,\nstart,title,\n-,text\n" + ROWS + ",,\n3798,Total\n",
        "No.,Topic,End,In\n1,Café,75,0\n2,Break,3723,75\n3,Teaser,4000,3723\n",
        "1,Café,00:00:00\n2,Break,00:01:15\n3,Teaser,01:02:03\n",
        'start,title\n0.0,Café\n75.0,Break\n"3,723.0",Teaser\n',
        "start;title\n0;Café\n75;Break\n3.723;Teaser\n",
        "start,title\n0E+00,Café\n7.5E+01,Break\n3.723E+03,Teaser\n",
        "start_ms,title\n0,Café\n75000,Break\n3723000,Teaser\n",
        "Timecode,Title\n00:00:00:00,Café\n00:01:15:00,Break\n01:02:03;00,Teaser\n",
        "start,title\n12:00:00 AM,Café\n12:01:15 AM,Break\n1:02:03 AM,Teaser\n",
        "start,title\n0s,Café\n1m15s,Break\n1h 2m 3s,Teaser\n",
        "0.000000\t0.000000\tCafé\n75.000000\t75.000000\tBreak\n3723.0\t3723.0\tTeaser\n",
        "0:00 Café\n1:15 Break\n1:02:03 Teaser",
        "Our show, every day.\n\nTimestamps\n- 00:00 - Café\n(01:15) Break\n3. 1:02:03 – Teaser\n",
        "Café - 0:00\nBreak 1:15\nTeaser: 62:03\n",
        "Café 00:00 - 01:15\nBreak 01:15 - 1:02:03\nTeaser 1:02:03–1:10:00\n",
        "Café 0:00 1:15\nBreak 1:15 (60:48)\nTeaser 62:03 - end\n",
        "Café (0:00 to 1:15)\nBreak (1:15 to 62:03)\nTeaser [62:03]\n",
        "0:00 - 1:15 Café\n[1:15-1:02:03] Break\n1:02:03 — 1:10:00: Teaser\n",
        "time,title\n0:00 - 1:15,Café\n1:15-1:02:03,Break\n1:02:03 to 1:10:00,Teaser\n",
        "0:00 Café\n1:15 Break\n62:03 Teaser\n6:30 pm on channel four\n7:00 ET too\n16:9 video\n",
        "3:16 is our verse\nChapters:\n0:00 Café\n1:15 Break\n62:03 Teaser\n",
        "0:00 Café\n1:15 Break\n62:03 Teaser\n\nOur screens:\n64:27 is ultrawide\n",
        "0:00 Café\nIt reopens.\n1:15 Break\nOur sponsor.\n62:03 Teaser\nWhat is next.\n",
        "0:00 Café / 1:15 Break\n62:03 Teaser\n",
        "0:00 Café 1:15 Break, 1:02:03 Teaser",
        "\u200f0:00\u200f Café\n\u202b1:15 Break\u202c\n62:03 Teaser\n",
        CHAPTERS,
    ],
)
def test_labels_as_people_keep_them(save, content):
    assert read_labels(save("a.csv", content)) == EXPECTED


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["00:00:01:05", "00:00:02:24"], [1.2, 2.96]),
        (["00:00:01:15", "00:00:02:27"], [1.5, 2.9]),
        (["00:00:01,250", "00:00:02,5"], [1.25, 2.5]),
        (["1,250", "2,5"], [1.25, 2.5]),
    ],
)
def test_fractions_and_frames(save, cells, seconds):
    content = "start;title\n" + "".join(f"{cell};A, b\n" for cell in cells)
    assert [label.start for label in read_labels(save("a.csv", content))] == pytest.approx(seconds)


def test_timecode_beside_non_drop_captions_runs_as_they_do(save):
    save("a.scc", (CASES / "ndf-rollup.scc").read_bytes())
    assert read_labels(save("a.csv", "01:00:00:00,Pier"))[0].start == pytest.approx(3603.6)


def test_a_column_of_kinds_outranks_titles(save):
    labels = read_labels(save("a.csv", "start,title,kind\n0,Adverts,BREAK\n9,Breaking news,\n"))
    assert [label.kind for label in labels] == ["break", "story"]


def test_a_chapter_in_another_layout_is_not_dropped_in_silence(save, caplog):
    assert len(read_labels(save("a.txt", "0:00 A\nAt 2:10, B\n4:55 C\n6:00 D\n"))) == 3
    assert "line 2 has the time 2:10" in caplog.text


def test_a_time_in_a_title_stays_there_with_a_warning(save, caplog):
    labels = read_labels(save("a.txt", "0:00 Why John 3:16 matters\n5:00 The 1:30 train\n"))
    assert [label.title for label in labels] == ["Why John 3:16 matters", "The 1:30 train"]
    assert caplog.messages[0].endswith("line 1: 3:16 is read as part of the title")


@pytest.mark.parametrize(
    "content",
    [
        '\ufeffstart,word,kind,title\r\n,0,story,"At 6:30"\r\n,1200,break,"Soap"\r\n',
        "start,word,title,kind\nNA,0E+00,At 6:30,story\nNaN,1.2E+03,Soap,break\n",
        "Word;Title;Kind\n0;At 6:30;story\n1.200;Soap;break\n",
        'word,title,kind\n0.0,At 6:30,story\n"1,200",Soap,break\n',
    ],
)
def test_labels_by_word(save, content):
    labels = read_labels(save("a.csv", content))
    assert labels == [Label(None, "At 6:30", "story", 0), Label(None, "Soap", "break", 1200)]
    assert aligned(labels, [Piece("word " * 1300)]) == ([1200], ["story", "break"])


def test_a_corrected_time_outranks_the_word_and_a_word_refines_its_time():
    pieces = [Piece("a b c d", 0), Piece("e f g h", 10), Piece("i j", 20)]
    labels = [Label(0, "", "story", 2), Label(10, "", "story", 1), Label(None, "", "story", 9)]
    assert aligned(labels, pieces).starts == [2, 4, 9]


def test_labels_by_word_for_another_text_are_refused():
    with pytest.raises(InputError, match="to word 90, but the text has 2 words"):
        aligned([Label(None, "", "story", word) for word in (0, 40, 90)], [Piece("a b")])


def test_a_title_is_not_a_header(save):
    labels = read_labels(save("a.csv", "0,Start of the show\n30,Time\n"))
    assert [label.start for label in labels] == [0, 30]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "no column holds start times"),
        ("start,title\n", "no start times"),
        ("start,end\nsoon,5\nlater,9\n", "no start times"),
        ("start,title\n0,A\n1:2x,B\n", "line 3: '1:2x' is not"),
        ("start,title\n00:00:14,115,A\n", "line 2: .* may be one time or two cells"),
        ("start,word\n,0\n,-4\n", "line 3: '-4' is not the index of a word"),
        ("start;title\n1.5;A\n2,5;B\n", "mix decimal points"),
        ("start,title\n00:00.0,A\n58:10.5,B\n01:20.0,C\n", "hours were lost"),
    ],
)
def test_refusals_name_the_cause(save, content, reason):
    with pytest.raises(InputError, match=f"a.csv: .*{reason}"):
        read_labels(save("a.csv", content))


@pytest.mark.parametrize(
    ("name", "content", "is_labels"),
    [
        ("news.CSV", ROWS, True),
        ("news.en.csv", ROWS, True),
        ("news.chapters.vtt", CHAPTERS, True),
        ("news.vtt", CHAPTERS, True),
        ("news.txt", "0:00 Café\n1:15 Break\n", True),
        ("news.vtt", vtt(*in_turn("Good", "evening")), False),
        ("news.txt", "Good evening.\n", False),
        ("news.tsv", "start\tend\ttext\n0\t2000\tGood evening.\n", False),
    ],
)
def test_labels_beside_captions(save, name, content, is_labels):
    path = save(name, content)
    assert labels_beside(save("news.en.srt", srt((0, 1, "Hi")))) == (path if is_labels else None)


def test_labels_go_to_the_nearest_word():
    pieces = [Piece(">> a b -- c d", 0, 4), Piece("e f", 10, 12)]
    labels = [Label(0, "", "teaser"), Label(2.4, "", "story"), Label(8, "", "break")]
    assert aligned(labels, pieces) == ([2, 4], ["teaser", "story", "break"])
    assert aligned(stories(0.4, 9), pieces, offset=2).starts == [2, 5]


def test_labels_follow_a_clock_that_restarts():
    pieces = [Piece("word", time, time + 1) for time in [*range(300), *range(300)]]
    assert aligned(stories(100, 250, 40, 200), pieces).starts == [100, 250, 340, 500]


@pytest.mark.parametrize("starts", [(64800, 64900, 65000), (0, 0.001, 0.002, 0.003)])
def test_labels_on_another_clock_are_refused(starts):
    with pytest.raises(InputError, match="their units, and the offset"):
        aligned(stories(*starts), [Piece("a b c d", 0, 100)])


def test_chapters_that_count_from_zero_fit_captions_in_timecode(caplog):
    pieces = [Piece("word", 36_036 + time) for time in range(4, 300)]
    assert aligned(stories(0, 100, 250), pieces, timecode_second=1.001).starts == [96, 246]
    assert "the captions from 10:00:00, which is added" in caplog.text


def test_labels_need_times():
    with pytest.raises(InputError, match="no times"):
        aligned(stories(1), [Piece("a b")])


def test_marks_start_stories_wherever_they_stand():
    texts = [">>> a b", ">> c >>>", "♪", "d >>>e f>>>g"]
    assert marker_starts(map(Piece, texts)) == [3, 4]
