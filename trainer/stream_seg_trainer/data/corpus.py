"""Training and test data, from any mix of files and folders."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from stream_seg.errors import InputError, StreamSegError
from stream_seg.formats.detect import ANY_JSON, EXTENSIONS
from stream_seg.formats.feeds.json_files import format_of, objects
from stream_seg.formats.files import Reading
from stream_seg.formats.folders import files_in, folders_in
from stream_seg.formats.labels.alignment import align, marker_starts, place_labels
from stream_seg.formats.labels.files import is_named_as_labels, labels_beside, read_labels
from stream_seg.formats.labels.segmented import decode_segmented
from stream_seg.formats.source import lines_of, read_blocks, stem_of, suffix_of
from stream_seg.text.piece import Piece
from stream_seg.text.words import count_words
from stream_seg_trainer.data.programme import Programme

log = logging.getLogger(__name__)

# Where a programme's labels came from, if not from a file beside it.
MARKS = ">>> marks"
SEGMENTS = "segments"
STORY_FILES = "one story to a file"

# A longer file with no labels is taken for a whole programme.
LONGEST_STORY_WORDS = 3000
LONGEST_STORY_SECONDS = 600
STORIES_TO_A_PROGRAMME = 50

_NO_LABELS = "it has no labels: no NAME.csv or chapters beside it, and no >>> marks"


@dataclass
class FileReport:
    """What was found in one file. One with no programmes was skipped, and `problems` says why."""

    path: Path
    format: str = ""
    labels: str = ""
    programmes: int = 0
    words: int = 0
    stories: int = 0
    problems: list[str] = field(default_factory=list)

    def count(self, programme: Programme, words: int) -> Programme:
        self.labels = programme.labels
        self.programmes += 1
        self.words += words
        self.stories += len(programme.starts) + 1
        return programme


_Story = tuple[FileReport, Programme, int]


@dataclass(frozen=True)
class ReadOptions:
    input_format: str | None = None
    encoding: str | None = None
    offset: float = 0.0
    labelled: bool = True


def programmes_in(report: FileReport, options: ReadOptions) -> Iterator[tuple[Programme, int]]:
    """Each with its number of words. `labels` is empty if the file has none."""
    path = report.path
    reading = Reading(path, options.input_format, report.problems.append, options.encoding)
    if reading.format in (ANY_JSON, "json") and _holds_segments(path):
        report.format = "segmented"
        yield from _segmented(report)
        return
    report.format = reading.format
    pieces = list(reading)
    report.format = reading.format
    words = sum(count_words(piece.text) for piece in pieces)
    if not words:
        raise InputError("it has no words")
    yield _labelled(pieces, report, options, reading.timecode_second), words


def _labelled(
    pieces: list[Piece], report: FileReport, options: ReadOptions, timecode_second: float
) -> Programme:
    name, warn = stem_of(report.path), report.problems.append
    if options.labelled and (path := labels_beside(report.path)):
        labels = read_labels(path, lambda problem: warn(f"{path.name}: {problem}"))
        starts, kinds = align(place_labels(labels, pieces, options.offset, warn, timecode_second))
        # Labels that name no teaser or break do not say that there is none.
        return Programme(name, pieces, starts, kinds if {*kinds} != {"story"} else None, path.name)
    starts = marker_starts(pieces)
    return Programme(name, pieces, starts, labels=MARKS if starts else "")


def _holds_segments(path: Path) -> bool:
    for _, data in objects(lines_of(read_blocks(path))):
        try:
            return format_of(data) == "segmented"
        except InputError:
            continue
    return False


def _segmented(report: FileReport) -> Iterator[tuple[Programme, int]]:
    for number, (place, data) in enumerate(objects(lines_of(read_blocks(report.path))), 1):
        try:
            line = decode_segmented(data)
            pieces = line.pieces()
        except InputError as error:
            report.problems.append(f"{place}{error}; skipped")
            continue
        ends = list(accumulate(count_words(" ".join(story)) for story in line.segments))
        if ends and ends[-1]:
            name = f"{stem_of(report.path)}:{number}" if line.id is None else str(line.id)
            starts = sorted({*ends} - {0, ends[-1]})
            yield Programme(name, pieces, starts, labels=SEGMENTS), ends[-1]


def read_programmes(
    paths: Iterable[Path | str],
    *,
    input_format: str | None = None,
    encoding: str | None = None,
    offset: float = 0.0,
    labelled: bool = True,
) -> Iterator[Programme]:
    """Reads lazily. A bad file is named in a warning and skipped; if all are bad, InputError.

    `offset` is the seconds by which the captions lag their labels. Unless `labelled`, text
    without labels is given too.
    """
    skipped, used = [], False
    for found in _read(paths, ReadOptions(input_format, encoding, offset, labelled)):
        if isinstance(found, Programme):
            used = True
            yield found
        else:
            skipped += _complaints(found)
        if used:
            for complaint in skipped:
                log.warning("%s", complaint)
            skipped.clear()
    if not used:
        more = [f"and {len(skipped) - 5} more"] if len(skipped) > 5 else []
        raise InputError("; ".join(["found nothing to use", *skipped[:5], *more]))


def survey(
    paths: Iterable[Path | str],
    *,
    input_format: str | None = None,
    encoding: str | None = None,
    offset: float = 0.0,
    labelled: bool = True,
) -> list[FileReport]:
    """What `read_programmes` would find in each file."""
    found = _read(paths, ReadOptions(input_format, encoding, offset, labelled))
    return [report for report in found if isinstance(report, FileReport)]


def _complaints(report: FileReport) -> list[str]:
    if report.problems and not report.programmes:
        return [f"{report.path} (skipped): {'; '.join(report.problems)}"]
    return [f"{report.path}: {problem}" for problem in report.problems]


def _read(paths: Iterable[Path | str], options: ReadOptions) -> Iterator[Programme | FileReport]:
    """Programmes as they are read, and each file's report once it is complete."""
    named = list(dict.fromkeys(map(Path, paths)))
    for path in named:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    yield from _read_files([path for path in named if not path.is_dir()], options, None)
    for top in filter(Path.is_dir, named):
        for folder in folders_in(top):
            wanted = (*EXTENSIONS, ".csv", ".tsv", "")
            files = [p for p in files_in(folder) if options.input_format or suffix_of(p) in wanted]
            yield from _read_files(files, options, folder)


def _read_files(
    paths: list[Path], options: ReadOptions, folder: Path | None
) -> Iterator[Programme | FileReport]:
    captions, passed_over = _captions_among(paths)
    yield from passed_over
    short: list[_Story] = []
    for path in captions:
        report = FileReport(path)
        try:
            for programme, words in programmes_in(report, options):
                if programme.labels or not options.labelled:
                    yield report.count(programme, words)
                elif folder and _is_story(programme, words):
                    short.append((report, programme, words))
                else:
                    report.words = words
                    report.problems.append(_NO_LABELS)
        except StreamSegError as error:
            report.problems.append(str(error))
        if not short or short[-1][0] is not report:
            yield report
    if folder and len(short) > 1 and 2 * len(short) > len(captions):
        yield from _joined(short, folder)
    else:
        for report, _, words in short:
            report.words = words
            report.problems.append(_NO_LABELS)
    yield from (report for report, _, _ in short)


def _is_story(programme: Programme, words: int) -> bool:
    first, last = programme.pieces[0].start, programme.pieces[-1].start
    return words <= LONGEST_STORY_WORDS and (last or 0) - (first or 0) <= LONGEST_STORY_SECONDS


def _captions_among(paths: list[Path]) -> tuple[list[Path], list[FileReport]]:
    """One file for each programme, and reports on labels without captions and on copies."""
    tables = {path for path in paths if is_named_as_labels(path) or suffix_of(path) == ".tsv"}
    used = {labels_beside(path) for path in paths if path not in tables}
    problem = "no captions of the same name take their labels from it"
    reports = [FileReport(path, "labels", problems=[problem]) for path in sorted(tables - used)]
    chosen: dict[Path, Path] = {}
    for path in sorted({*paths} - tables - used, key=_preference):
        name = path.parent / stem_of(path) if suffix_of(path) in EXTENSIONS else path
        first = chosen.setdefault(name, path)
        if first != path:
            reports.append(FileReport(path, problems=[f"{first.name} is read in its place"]))
    captions = set(chosen.values())
    return [path for path in paths if path in captions], reports


def _preference(path: Path) -> tuple[int, Path]:
    order = [*EXTENSIONS, suffix_of(path)]
    return order.index(suffix_of(path)), path


def _joined(stories: list[_Story], folder: Path) -> Iterator[Programme]:
    """Each file's clock starts anew, which would give the starts away, so times are dropped."""
    for report, _, words in stories:
        report.labels, report.programmes, report.stories, report.words = STORY_FILES, 1, 1, words
    parts = -(-len(stories) // STORIES_TO_A_PROGRAMME)
    for part in range(parts):
        batch = stories[part * len(stories) // parts : (part + 1) * len(stories) // parts]
        pieces = [Piece(piece.text) for _, story, _ in batch for piece in story.pieces]
        starts = list(accumulate(words for _, _, words in batch))[:-1]
        yield Programme(f"{folder.resolve().name}:{part + 1}", pieces, starts, labels=STORY_FILES)
