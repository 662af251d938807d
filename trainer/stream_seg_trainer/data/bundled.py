"""The corpora that the bundled models are made from. No test split is read."""

import csv
import functools
import lzma
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

import msgspec
from sklearn.feature_extraction.text import TfidfVectorizer

from stream_seg.events import Kind
from stream_seg.model.vocabulary import Vocabulary
from stream_seg.text.piece import Piece
from stream_seg.text.words import count_words, split_words
from stream_seg_trainer.data.corpus import read_programmes
from stream_seg_trainer.data.programme import Programme, Sample
from stream_seg_trainer.data.samples import Source, read_samples

Sentences: TypeAlias = list[str]


class Role(NamedTuple):
    """How a corpus is used. Most fields are those of `Sample`."""

    weight: float
    primary: bool = False
    misses_starts: bool = False
    all_news: bool = False  # it is known to have no adverts
    phrases_only: bool = False
    as_unseen: bool = False


BENCHMARK = "cnn2008/train"
HEADLINES = "openings of articles and videos, joined"
REPORTS = "shortened spoken-news videos, joined"
FINANCIAL, GENERAL = "whole reuters articles", "whole general-news articles"
REUTERS = "reuters/train.jsonl.xz"
# The weights keep the large corpora from drowning the small ones.
LIVE_CORPORA = {
    BENCHMARK: Role(1.0, primary=True),
    "cable2015/train": Role(1.0, primary=True),
    # Half its stories follow a sign-off, on which the networks would otherwise come to rely.
    "npr-newsnow/train": Role(0.4, primary=True, as_unseen=True),
    "tv-clips/train": Role(0.4, primary=True, all_news=True),
    "cnn2008-partial": Role(0.3, misses_starts=True),
    "tv2019": Role(0.5, misses_starts=True),
    "cable2015/unlabelled": Role(0.15, misses_starts=True),
    "news-shows/train": Role(0.15, misses_starts=True, all_news=True),
    "podcast-ads/train": Role(0.15, misses_starts=True),
    HEADLINES: Role(0.45, all_news=True),
    REPORTS: Role(0.1, all_news=True, phrases_only=True),
    # Without these, any paragraph in the style of the headlines is taken for a new story.
    FINANCIAL: Role(0.25, all_news=True),
    GENERAL: Role(0.25, all_news=True),
}
PAPER_CORPORA = (BENCHMARK, "cnn2008-partial", "tv2019", "vhs")
BREAKS_IN_LOWER_CASE = ("tv2019", "cable2015/unlabelled")

SHORTEST_BREAK = 30  # words
LONGEST_GAP_IN_A_BREAK = 100
STORIES_TO_A_PROGRAMME = 24
RELATED_AMONG = 30  # among more, the most similar story would be the same one retold
REUTERS_OPENINGS = 2000
REUTERS_PROGRAMMES = 100
_TALK = re.compile(r"\b(I|[Yy]ou|[Ww]e)\b")  # an opening with these is no headline


def is_held_out(corpus: str, name: str) -> bool:
    """These programmes train neither `live` nor the transformer; they fit the two's combination."""
    return corpus == "vhs" or name.startswith("wsj_") or zlib.crc32(name.encode()) % 7 == 0


class _Video(msgspec.Struct):
    id: str
    source: str
    date: str
    single: bool
    segments: list[Sentences]


class Corpora:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, name: str, labelled: bool = True) -> Iterator[Programme]:
        return read_programmes([self.folder / name], labelled=labelled)

    @functools.cached_property
    def captions(self) -> dict[str, list[Programme]]:
        """The labelled data of the `paper` model."""
        return {name: list(self.read(name)) for name in PAPER_CORPORA}

    def background(self) -> Iterator[Programme]:
        """Unlabelled text for the word statistics of every preset."""
        yield from self.read("bbc-bulletins", False)
        yield from (one for at, one in enumerate(self.read("general-news")) if at % 3)
        yield from islice(self.read(REUTERS), 0, None, 8)

    def speech(self) -> Iterator[Programme]:
        """More unlabelled text, for the word statistics of `live`."""
        for video in self._videos:
            yield Programme(video.id, list(map(Piece, video.segments[0])), [])

    def paper_samples(self, vocabulary: Vocabulary) -> list[Sample]:
        sources = [Source(name, own.copy, name == BENCHMARK) for name, own in self.captions.items()]
        return read_samples(sources, vocabulary)

    def live_samples(self, vocabulary: Vocabulary) -> list[Sample]:
        samples = []
        for number, (name, role) in enumerate(LIVE_CORPORA.items()):
            source = Source(name, functools.partial(self._labelled, name))
            for sample in read_samples([source], vocabulary):
                news: list[Kind] = ["story" for _ in sample.lengths if role.all_news]
                samples.append(
                    replace(
                        sample,
                        weight=role.weight,
                        primary=role.primary,
                        source=number * role.misses_starts,
                        phrases_only=role.phrases_only,
                        as_unseen=role.as_unseen,
                        kinds=sample.kinds or news or None,
                    )
                )
        return samples

    def _labelled(self, corpus: str) -> Iterable[Programme]:
        if corpus == HEADLINES:
            return self._headlines()
        if corpus == REPORTS:
            return self._reports()
        # Neither of these is in the background text.
        if corpus == FINANCIAL:
            return islice(self.read(REUTERS), 3, 8 * REUTERS_PROGRAMMES, 8)
        if corpus == GENERAL:
            return islice(self.read("general-news"), 0, None, 3)
        programmes = (one for one in self.read(corpus) if not is_held_out(corpus, one.name))
        if corpus in BREAKS_IN_LOWER_CASE:
            return map(with_breaks_by_case, programmes)
        if corpus == "news-shows/train":
            # The talk shows run to 15,000 words, and teach little after their first few topics.
            return (_first_stories(one, 3) for one in programmes)
        return programmes

    @functools.cached_property
    def _videos(self) -> list[_Video]:
        """Those that tv-clips lacks, by broadcaster and date: related stories are neighbours."""
        clips = set()
        for labels in self.folder.glob("tv-clips/train/*.csv"):
            with labels.open(encoding="utf8") as file:
                clips |= {row["video"] for row in csv.DictReader(file)}
        with lzma.open(self.folder / "spoken-news/unlabelled.jsonl.xz") as lines:
            videos = [msgspec.json.decode(line, type=_Video) for line in lines]
        others = {video.id: video for video in videos if video.id not in clips}
        return sorted(others.values(), key=lambda video: (video.source.split()[0], video.date))

    def _single_stories(self) -> Iterator[list[Sentences]]:
        by_broadcaster = defaultdict(list)
        for video in self._videos:
            if video.single and len(video.segments[0]) > 8:
                by_broadcaster[video.source.split()[0]].append(video.segments[0])
        # Most are Fox's, so each broadcaster gives at most so many.
        return (own[:: len(own) // 1200 + 1] for own in by_broadcaster.values())

    def _headlines(self) -> Iterator[Programme]:
        """Bulletins of short items with no hand-overs, where only the topic shows a boundary."""
        rng = random.Random(0)
        financial = _stories(islice(self.read(REUTERS), 1, None, 8))
        texts = [_stories(self.read("general-news")), islice(financial, REUTERS_OPENINGS)]
        for stories in (*texts, *self._single_stories()):
            openings = [_opening(one, rng.lognormvariate(4.3, 0.6)) for one in stories]
            read = [one for one in openings if not _TALK.search(" ".join(one[:2]))]
            yield from _joined(_in_running_order(read, rng))

    def _reports(self) -> Iterator[Programme]:
        rng = random.Random(0)
        for stories in self._single_stories():
            yield from _joined([_shortened(one, rng.uniform(100, 250)) for one in stories])


def with_breaks_by_case(programme: Programme) -> Programme:
    """Live captions are in capitals and adverts are mostly not, which shows where breaks are."""
    words = [split_words(piece.text, "")[0] for piece in programme.pieces]
    edges = [0, *accumulate(map(len, words))]
    breaks: list[list[int]] = []
    for piece, (first, last) in zip(programme.pieces, pairwise(edges), strict=True):
        if sum(map(str.islower, piece.text)) > sum(map(str.isupper, piece.text)):
            if not breaks or first - breaks[-1][1] > LONGEST_GAP_IN_A_BREAK:
                breaks.append([first, last])
            breaks[-1][1] = last
    kinds: dict[int, Kind] = dict.fromkeys([0, *programme.starts], "story")
    for first, last in breaks:
        if last - first >= SHORTEST_BREAK:
            # The last advert may be in capitals; then the next ">>>" is the true end.
            end = next((at for at in programme.starts if 0 <= at - last < SHORTEST_BREAK), last)
            kinds = {at: kind for at, kind in kinds.items() if not first - 6 < at < end}
            kinds |= {first: "break", end: "story"}
    starts = sorted({*kinds, 0} - {edges[-1]})
    return replace(programme, starts=starts[1:], kinds=[kinds.get(at, "break") for at in starts])


def _first_stories(programme: Programme, count: int) -> Programme:
    if len(programme.starts) < count:
        return programme
    ends = accumulate(count_words(piece.text) for piece in programme.pieces)
    kept = sum(end <= programme.starts[count - 1] for end in ends)
    kinds = programme.kinds and programme.kinds[:count]
    return Programme(programme.name, programme.pieces[:kept], programme.starts[: count - 1], kinds)


def _stories(programmes: Iterable[Programme]) -> Iterator[Sentences]:
    for one in programmes:
        starts = {*one.starts}
        firsts = accumulate((count_words(piece.text) for piece in one.pieces), initial=0)
        numbers = accumulate(first in starts for first in firsts)
        for _, story in groupby(zip(numbers, one.pieces, strict=False), lambda pair: pair[0]):
            yield [piece.text for _, piece in story]


def _opening(story: Sentences, words: float) -> Sentences:
    """Its first sentences, until they hold so many words."""
    return story[: 1 + sum(total < words for total in accumulate(map(count_words, story)))]


def _shortened(story: Sentences, words: float) -> Sentences:
    opening = _opening(story, words)
    return opening + _opening(story[: len(opening) - 1 : -1], words / 2)[::-1]


def _in_running_order(stories: Sequence[Sentences], rng: random.Random) -> list[Sentences]:
    """Editors put related stories together, so a third are followed by a similar one."""
    if len(stories) < RELATED_AMONG:
        return list(stories)
    words = TfidfVectorizer(stop_words="english").fit_transform(map(" ".join, stories))
    waiting, order = list(range(1, len(stories))), [0]
    while waiting:
        best = 0
        if rng.random() < 1 / 3:
            best = (words[waiting[:RELATED_AMONG]] @ words[order[-1]].T).toarray().argmax()
        order.append(waiting.pop(best))
    return [stories[at] for at in order]


def _joined(stories: Sequence[Sentences]) -> Iterator[Programme]:
    for first in range(0, len(stories), STORIES_TO_A_PROGRAMME):
        batch = stories[first : first + STORIES_TO_A_PROGRAMME]
        *starts, words = accumulate(sum(map(count_words, story)) for story in batch)
        pieces = [Piece(sentence) for story in batch for sentence in story]
        yield Programme(f"joined {first}", pieces, sorted({*starts} - {0, words}))
