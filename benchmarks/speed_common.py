"""What the speed benchmarks share: their options, texts and table."""

import argparse
import os
import re
import resource
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from stream_seg.formats.files import read_pieces
from stream_seg.text.piece import Piece

# From long stories to short ones.
CORPORA = {
    "news-shows": "test",
    "bbc-bulletins": "unlabelled.jsonl.xz",
    "cnn2008-partial": "train.jsonl.xz",
}
CAPTION_WORDS = 7
WORDS_A_SECOND = 3.0
HOUR_WORDS = 10_000
BARE_LINE_WORDS = 15


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder that holds " + ", ".join(CORPORA))
    parser.add_argument("--model", default="live")
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=cpu_seconds,
        default=time.perf_counter,
        help="for a busy machine; the default is the wall clock",
    )
    return parser


def cpu_seconds() -> float:
    """Of this process and the children that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def keep_to_one_core() -> None:
    """Call it before any library has counted the cores. Child processes inherit it."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")


def corpus_words(corpora: Path, name: str) -> Iterator[str]:
    source = corpora / name / CORPORA[name]
    for file in sorted(source.glob("*.srt")) if source.is_dir() else [source]:
        for piece in read_pieces(file):
            yield from piece.text.split()


def in_runs(words: list[str], length: int) -> list[str]:
    return [" ".join(words[at : at + length]) for at in range(0, len(words), length)]


def next_text(words: Iterator[str], length: int, punctuated: bool) -> str:
    """Without punctuation it has lines of a sentence's length, or the peers could cut nowhere."""
    taken = list(islice(words, length))
    if len(taken) < length:
        raise SystemExit("The corpus is too short for this benchmark.")
    if punctuated:
        return " ".join(taken)
    bare = [re.sub(r"^\W+|\W+$", "", word).lower() for word in taken]
    return "\n".join(in_runs(bare, BARE_LINE_WORDS))


def timed_pieces(text: str, length: int = CAPTION_WORDS) -> list[Piece]:
    seconds = length / WORDS_A_SECOND
    runs = in_runs(text.split(), length)
    return [Piece(run, at * seconds, (at + 1) * seconds) for at, run in enumerate(runs)]


def print_row(name: str, *cells: str) -> None:
    """A row of a Markdown table."""
    print(f"| {name:<42} | " + " | ".join(f"{cell:>13}" for cell in cells) + " |", flush=True)


def print_header(name: str, *cells: str) -> None:
    print()
    print_row(name, *cells)
    print_row("---", *["---:"] * len(cells))
