"""Learns to tell stories from teasers and advert breaks."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from stream_seg.events import Kind
from stream_seg.model.arrays import Array
from stream_seg.model.kinds import KINDS, KindClassifier, story_features
from stream_seg.model.live import Lexicon
from stream_seg.model.network import Network
from stream_seg_trainer.data.programme import Sample
from stream_seg_trainer.data.samples import EVERYTHING
from stream_seg_trainer.evaluation.metrics import Starts
from stream_seg_trainer.models.live.network import Calibration, TrainingSet, fit_network
from stream_seg_trainer.models.live.sequences import LabelledSequence
from stream_seg_trainer.models.live.specs import kind_spec

UNITS = 32
FEWEST_OF_A_KIND = 20  # spans, counting each augmented copy
# People drop breaks, so a span that is a quarter news must count as a story.
LEAST_SHARE: dict[Kind, float] = {"teaser": 0.5, "break": 0.75}
USUAL_LENGTH = 150  # words; an error on a longer span costs more
MOST_SPANS = 60_000


def fit_kinds(
    sequences: Sequence[LabelledSequence],
    found: Sequence[Starts],
    lexicons: Mapping[int, Lexicon],
    base: KindClassifier | None,
    seed: int,
) -> KindClassifier | None:
    """On air it is given the stories as they were found, so it learns from those too."""
    lexicon = lexicons[EVERYTHING]
    spec = kind_spec(lexicon.score_names, lexicon.trait_names)
    spans = [
        (one, start, end)
        for one, starts in zip(sequences, found, strict=True)
        if one.sample.kinds
        for start, end in _spans(one.sample, starts)
    ]
    spans = spans[:: len(spans) // MOST_SPANS + 1]
    rows = [story_features(spec, lexicons[s.sample.fold], s.context, [(a, b)]) for s, a, b in spans]
    known = base.networks if base and base.spec.names == spec.names else {}
    networks = dict(known)
    is_of = {
        kind: np.array([_share(one.sample, kind, *span) > least for one, *span in spans], bool)
        for kind, least in LEAST_SHARE.items()
    }
    for kind, labels in is_of.items():
        if labels.sum() >= FEWEST_OF_A_KIND:
            weights = [s.sample.weight * (1 + (b - a) / USUAL_LENGTH) ** 0.5 for s, a, b in spans]
            folds = np.array([one.sample.fold for one, _, _ in spans])
            data = TrainingSet(np.concatenate(rows), labels, np.array(weights), folds * 0, folds)
            usable = _corpora_that_label(kind, [one.sample for one in sequences])
            data = data.only(is_of["break"] | [one.sample.corpus in usable for one, _, _ in spans])
            networks[kind] = _calibrated_network(data, seed, known.get(kind))
    ordered = {kind: networks[kind] for kind in KINDS if kind in networks}
    return KindClassifier(lexicon, spec, ordered) if networks else None


def _spans(sample: Sample, found: Starts) -> list[tuple[int, int]]:
    words = len(sample.codes)
    return sorted({span for own in (sample.starts, found) for span in pairwise([0, *own, words])})


def _share(sample: Sample, kind: Kind, start: int, end: int) -> float:
    """Of the words of a span, those in stories of a kind."""
    if kind not in (sample.kinds or []):
        return 0
    edges = np.concatenate([[0], sample.starts, [len(sample.codes)]]).clip(start, end)
    return float(np.diff(edges) @ sample.are(kind) / (end - start))


def _corpora_that_label(kind: Kind, samples: Sequence[Sample]) -> set[str]:
    """Programmes with breaks have teasers too, so a corpus that labels only breaks hides them."""

    def having(wanted: Kind) -> set[str]:
        return {sample.corpus for sample in samples if wanted in (sample.kinds or [])}

    return {sample.corpus for sample in samples} - having("break") | having(kind)


def _calibrated_network(data: TrainingSet, seed: int, base: Network | None) -> Network:
    network = fit_network(data, UNITS, seed, base)
    halves = data.folds % 2 == 0
    if len(np.unique(2 * halves + data.labels)) < 4:
        return network
    q: Array = np.zeros(len(halves), np.float32)
    for half in (halves, ~halves):
        q[half] = fit_network(data.only(~half), UNITS, seed, base).predict(data.features[half])
    return Calibration.fit(q, data.labels, data.weights).of_network(network)
