"""Rebuilds the bundled `neural` model: fine-tunes the transformer, and joins it to `live`.

    python -m stream_seg_trainer.models.neural.build CORPORA

No test split is read.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from stream_seg.cli.output import emit, log_to_stderr
from stream_seg.errors import MissingExtraError
from stream_seg.model.file import load_model, save_bundled
from stream_seg.model.model import About, Model
from stream_seg.model.neural import NeuralFeatures, NeuralScorer, Windows
from stream_seg.model.transformer import Transformer
from stream_seg.presets import BUNDLED
from stream_seg_trainer.cli.reports import model_summary, shown_progress
from stream_seg_trainer.data.augmentation import REPORTED, augment_all
from stream_seg_trainer.data.bundled import Corpora, is_held_out
from stream_seg_trainer.data.programme import Sample
from stream_seg_trainer.data.samples import Source, describe, fingerprint, read_samples
from stream_seg_trainer.models.decision import Scored
from stream_seg_trainer.models.live.sequences import LabelledSequence
from stream_seg_trainer.models.neural.combination import LIVE_ALONE, fit_combination
from stream_seg_trainer.settings import Progress

# Wider gates were no more accurate.
WINDOWS = Windows(before=48, after=79, shared=32, gate=0.12, sure=0.9)
# Of each corpus's held-out programmes, one in how many is used, and its weight.
HELD_OUT = {
    "cnn2008/train": (1, 3.0),
    "cable2015/train": (1, 3.0),
    "npr-newsnow/train": (1, 1.5),
    "tv-clips/train": (3, 1.5),
    "vhs": (1, 0.5),
}
ROUGHLY_LABELLED = "vhs"


def held_out_samples(corpora: Corpora, live: Model) -> Iterator[Sample]:
    for name, (step, weight) in HELD_OUT.items():
        kept = [one for one in corpora.read(name) if is_held_out(name, one.name)][::step]
        for sample in read_samples([Source(name, kept.copy)], live.statistics.vocabulary, True):
            yield replace(sample, weight=weight, primary=name != ROUGHLY_LABELLED)


def live_scores(live: Model, sample: Sample) -> Scored:
    """At the candidates that pass its gate."""
    assert live.early and not live.confirmed.scorer.uses_topicality
    sequence = LabelledSequence.of(sample)
    context, places = sequence.context, sequence.positions
    context.early[places] = live.early.scorer.score(context, places)
    places = places[context.early[places] >= live.confirmed.gate]
    return sample, places, live.confirmed.scorer.score(context, places)


def join(live: Model, transformer: Transformer, corpora: Corpora, progress: Progress) -> Model:
    """Fits the combination on programmes that neither part was trained on."""
    samples = list(held_out_samples(corpora, live))
    forms = augment_all(samples, live.statistics.splitter)
    scored = [live_scores(live, one) for one in forms if one.form in REPORTED]
    inputs = NeuralFeatures(transformer, WINDOWS.within(live.confirmed.scorer.lookahead))
    head, _ = fit_combination(live.confirmed, scored, inputs, LIVE_ALONE, progress)
    data = [
        *live.about.data,
        "the transformer: all-MiniLM-L6-v2, fine-tuned on most of the same",
        f"the combination: {describe(samples)}, held out from both",
    ]
    seen = sorted({*live.about.seen, *map(fingerprint, samples)})
    return replace(live, about=About("neural", data, [], seen), confirmed=head)


def fine_tuned(folder: Path, minutes: float, checkpoint: Path) -> Transformer:
    try:
        from stream_seg_trainer.models.neural.export import export
        from stream_seg_trainer.models.neural.finetune import finetune, pretrained_tokenizer
    except ImportError as error:
        raise click.ClickException(str(MissingExtraError("Fine-tuning", "finetune"))) from error
    tokenizer = pretrained_tokenizer()
    network = finetune(folder, tokenizer, 60 * minutes, checkpoint)
    return Transformer(export(network), tokenizer.pieces)


def transformer_of(path: Path) -> Transformer:
    scorer = load_model(path).confirmed.scorer
    if not isinstance(scorer, NeuralScorer):
        raise click.ClickException(f"{path} has no transformer to keep")
    return scorer.inputs.transformer


_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--minutes", type=click.FloatRange(0), default=120, help="Of fine-tuning.")
@click.option(
    "--checkpoint", type=_FILE, default="transformer.pt", help="A run goes on from this file."
)
@click.option("--live", default="live", metavar="NAME|PATH", help="The live model to join.")
@click.option("-o", "--output", type=_FILE, default=BUNDLED / "neural.model", show_default=False)
@click.option("--delta", is_flag=True, help="Keep the transformer, and save only what differs.")
def main(
    folder: Path, minutes: float, checkpoint: Path, live: str, output: Path, delta: bool
) -> None:
    log_to_stderr()
    first_part = load_model(live)
    transformer = transformer_of(output) if delta else fine_tuned(folder, minutes, checkpoint)
    with shown_progress() as progress:
        model = join(first_part, transformer, Corpora(folder), progress)
    save_bundled(model, output, delta)
    emit(model_summary(model))


if __name__ == "__main__":
    main()
