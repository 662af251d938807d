"""Rebuilds the bundled `live` and `paper` models.

    python -m stream_seg_trainer.bundle CORPORA [--out FOLDER] [--delta] [PRESET...]

No test split is read.
"""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from stream_seg.cli.output import emit, log_to_stderr
from stream_seg.model.encoder import load_encoder
from stream_seg.model.file import load_model, save_bundled
from stream_seg.model.model import Model
from stream_seg.model.statistics import WordStatistics
from stream_seg.presets import BUNDLED
from stream_seg_trainer.cli.reports import model_summary, shown_progress
from stream_seg_trainer.data.bundled import Corpora
from stream_seg_trainer.data.encoding import build_vocabulary, encode_all
from stream_seg_trainer.data.programme import Sample
from stream_seg_trainer.data.samples import describe
from stream_seg_trainer.models.fit import fit_model
from stream_seg_trainer.models.statistics import (
    VOCABULARY_SIZES,
    fit_keyness,
    fit_splitter,
    fit_statistics,
)
from stream_seg_trainer.models.topicality import COMPACT, FAST, fit_topicality
from stream_seg_trainer.models.vectors import fit_vectors
from stream_seg_trainer.settings import LOOKAHEADS, Progress, TrainingSettings

BACKGROUND = "bbc-bulletins, two thirds of general-news, an eighth of reuters/train"
CAPTION_COUNTS = 3  # in the vocabulary, as captions are what the model will read
PAPER_VOCABULARY = 24_000
PAPER_SETTINGS = TrainingSettings("paper", LOOKAHEADS["paper"])


def build_paper(corpora: Corpora, progress: Progress, base: Model | None) -> Model:
    statistics = base.statistics if base else paper_statistics(corpora, progress)
    samples = corpora.paper_samples(statistics.vocabulary)
    return fit_model(samples, statistics, PAPER_SETTINGS, progress, data_lines(samples, BACKGROUND))


def paper_statistics(corpora: Corpora, progress: Progress) -> WordStatistics:
    background = list(corpora.background())
    captions = [one for own in corpora.captions.values() for one in own]
    texts = (one.pieces for one in background + CAPTION_COUNTS * captions)
    vocabulary = build_vocabulary(texts, PAPER_VOCABULARY)
    text = encode_all(background, vocabulary)
    return fit_statistics(text, vocabulary, PAPER_SETTINGS, progress, COMPACT)


def build_live(corpora: Corpora, progress: Progress, base: Model | None) -> Model:
    statistics = base.statistics if base else live_statistics(corpora, progress)
    samples = corpora.live_samples(statistics.vocabulary)
    lines = data_lines(samples, f"{BACKGROUND}, spoken-news")
    return fit_model(samples, statistics, TrainingSettings(longest_radius=10), progress, lines)


def live_statistics(corpora: Corpora, progress: Progress) -> WordStatistics:
    progress("Reading the text", 0)
    captions = [one for own in corpora.captions.values() for one in own]
    captions += corpora.read("cable2015/train")
    groups = [list(corpora.background()), list(corpora.speech()), captions]
    texts = (one.pieces for one in groups[0] + groups[1] + CAPTION_COUNTS * captions)
    vocabulary = build_vocabulary(texts, VOCABULARY_SIZES["live"])
    background, speech, captioned = (encode_all(own, vocabulary) for own in groups)
    progress("Reading the text", 1)
    topicality = fit_topicality([background], len(vocabulary), FAST, progress=progress)
    progress("Learning word vectors and sentence starts", 0)
    pretrained = load_encoder().embed(vocabulary.words)
    vectors = fit_vectors(np.concatenate([background, speech]), vocabulary, 0, pretrained)
    spoken = np.concatenate([background[: len(background) // 2], speech, captioned])
    keyness, splitter = fit_keyness(spoken, vocabulary), fit_splitter(spoken, 0)
    progress("Learning word vectors and sentence starts", 1)
    return WordStatistics(vocabulary, topicality, keyness, splitter, vectors)


def data_lines(samples: Sequence[Sample], background: str) -> list[str]:
    names = dict.fromkeys(sample.corpus for sample in samples)
    lines = [f"{name}: {describe([s for s in samples if s.corpus == name])}" for name in names]
    return [*lines, f"word statistics: {background}"]


BUILDERS = {"live": build_live, "paper": build_paper}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("presets", nargs=-1, type=click.Choice(list(BUILDERS)))
@click.option("--out", type=click.Path(exists=True, path_type=Path), default=BUNDLED)
@click.option("--delta", is_flag=True, help="Keep the word statistics, and save only what differs.")
def main(folder: Path, presets: tuple[str, ...], out: Path, delta: bool) -> None:
    log_to_stderr()
    corpora = Corpora(folder)
    for preset in presets or BUILDERS:
        path = out / f"{preset}.model"
        with shown_progress() as progress:
            model = BUILDERS[preset](corpora, progress, load_model(path) if delta else None)
        save_bundled(model, path, delta)
        emit(model_summary(model))


if __name__ == "__main__":
    main()
