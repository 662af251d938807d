"""Fits one head, and scores every candidate with a network that has not seen its fold."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from stream_seg.matching import TOLERANCE_WORDS
from stream_seg.model.arrays import Array
from stream_seg.model.head import REACH, Context, Head, peaks
from stream_seg.model.live import LiveFeatures, LiveScorer
from stream_seg.model.network import Network
from stream_seg_trainer.data.samples import EVERYTHING, require_two_folds
from stream_seg_trainer.models.decision import Scored, tune_decision
from stream_seg_trainer.models.live.network import (
    Calibration,
    TrainingSet,
    fit_network,
    with_effects,
)
from stream_seg_trainer.models.live.sequences import (
    LabelledSequence,
    break_edges,
    by_candidate,
    near_misses,
    subsampled,
)
from stream_seg_trainer.settings import Progress

BATCH = 2000  # candidates whose features are computed at a time
MOST_ROWS = 250_000
CUT_SHORT = 0.1  # the share of rows whose look-ahead is cut, as --max-delay cuts it
BREAK_EDGE_WEIGHT = 2.0  # a report that runs on into the adverts may be dropped with them
IN_BREAK_WEIGHT = 3.0  # a whole break is easier to recognise than its pieces
CALIBRATED_FROM = 0.1
CALIBRATION_RADIUS = 10


@dataclass(frozen=True)
class HeadShape:
    name: str
    units: int
    longest_radius: int
    gate: float = 0.0
    near_miss_weight: float = 1.0  # a cut that is a sentence off costs little, and labels err so
    base: Network | None = None  # on the same features, to start from
    early: Mapping[int, LiveScorer] | None = None  # by fold: the head whose scores this one reads


def fit_head(
    sequences: Sequence[LabelledSequence],
    inputs: Mapping[int, LiveFeatures],
    shape: HeadShape,
    seed: int,
    progress: Progress,
) -> tuple[Head, dict[int, LiveScorer], list[Scored]]:
    """The head, its scorer without each fold, and their scores. `inputs` are by fold too."""
    step = f"Fitting the {shape.name} head"
    progress(step, 0)
    passed = [one.context.early[one.positions] >= shape.gate for one in sequences]
    places = [one.positions[own] for one, own in zip(sequences, passed, strict=True)]
    kept = np.concatenate(passed)
    everything = TrainingSet(
        np.concatenate(list(_features(sequences, places, inputs))),
        by_candidate(sequences, lambda one: one.labels)[kept],
        by_candidate(sequences, lambda one: _weights(one, shape))[kept],
        by_candidate(sequences, lambda one: one.sample.source)[kept],
        by_candidate(sequences, lambda one: one.sample.fold)[kept],
    )
    require_two_folds(everything.folds[everything.labels])
    data = _training_set(everything, sequences, places, inputs, shape, seed)

    networks, q = {}, np.zeros(len(everything.labels), np.float32)
    for done, fold in enumerate(inputs, 1):
        networks[fold] = fit_network(data.only(data.folds != fold), shape.units, seed, shape.base)
        held_out = everything.folds == fold
        q[held_out] = networks[fold].predict(everything.features[held_out])
        progress(step, done / len(inputs))
    scores = np.split(q, np.cumsum([len(own) for own in places])[:-1])
    scored = list(zip((one.sample for one in sequences), places, scores, strict=True))

    calibration = fit_calibration(scored)
    scored = [(sample, at, calibration.of_scores(own)) for sample, at, own in scored]
    networks = {fold: calibration.of_network(own) for fold, own in networks.items()}
    networks[EVERYTHING] = with_effects(networks[EVERYTHING], data.features[data.sources == 0])
    scorers = {fold: LiveScorer(inputs[fold], own) for fold, own in networks.items()}
    threshold, radius = tune_decision(scored, shape.longest_radius)
    return Head(scorers[EVERYTHING], threshold, radius, shape.gate), scorers, scored


def _weights(sequence: LabelledSequence, shape: HeadShape) -> Array:
    sample = sequence.sample
    in_break = sample.are("break")[sample.starts.searchsorted(sequence.positions)]
    weights = np.where(in_break, IN_BREAK_WEIGHT, 1.0)
    weights[near_misses(sequence)] *= shape.near_miss_weight
    return sample.weight * np.where(break_edges(sequence), BREAK_EDGE_WEIGHT, weights)


def _features(
    sequences: Sequence[LabelledSequence],
    places: Sequence[Array],
    inputs: Mapping[int, LiveFeatures],
) -> Iterator[Array]:
    yield np.zeros((0, len(inputs[EVERYTHING].names)), np.float32)
    for one, own in zip(sequences, places, strict=True):
        for first in range(0, len(own), BATCH):
            yield inputs[one.sample.fold].compute(one.context, own[first : first + BATCH])


def _training_set(
    everything: TrainingSet,
    sequences: Sequence[LabelledSequence],
    places: Sequence[Array],
    inputs: Mapping[int, LiveFeatures],
    shape: HeadShape,
    seed: int,
) -> TrainingSet:
    """A sample of the rows, some of them computed again as if the stream had stopped early."""
    rng = np.random.default_rng(seed)
    weights = subsampled(everything.labels, everything.weights, MOST_ROWS, rng)
    rows = np.flatnonzero(weights)
    data = everything._replace(weights=weights).only(rows)
    owners = np.repeat(np.arange(len(places)), [len(own) for own in places])[rows]
    positions = np.concatenate(places)[rows]
    for row in np.flatnonzero(rng.random(len(rows)) < CUT_SHORT).tolist():
        one, fold = sequences[owners[row]], data.folds[row]
        first = max(positions[row] - REACH, 0)
        end = positions[row] + rng.integers(1, inputs[fold].lookahead)
        context = _cut_short(one, first, end, shape.early[fold] if shape.early else None)
        data.features[row] = inputs[fold].compute(context, positions[row : row + 1] - first)
    return data


def _cut_short(one: LabelledSequence, first: int, end: int, early: LiveScorer | None) -> Context:
    """Words `first` to `end`. The last early scores had seen further, so they are redone."""
    _, codes, topicality, scores = msgspec.structs.astuple(one.context)
    context = Context([], codes[first:end], topicality[first:end], scores[first:end].copy())
    if early:
        low, high = np.searchsorted(one.positions, [end - early.lookahead + 1, end])
        if low < high:
            places = one.positions[low:high] - first
            context.early[places] = early.score(context, places)
    return context


def fit_calibration(scored: Sequence[Scored]) -> Calibration:
    """Makes a peak's q the chance of a true start near it."""
    rows = []
    for sample, at, q in scored:
        if sample.primary:
            peak = peaks(at, q, CALIBRATION_RADIUS) & (q > CALIBRATED_FROM)
            ends = np.searchsorted(sample.starts, at[peak] + TOLERANCE_WORDS, "right")
            right = ends > np.searchsorted(sample.starts, at[peak] - TOLERANCE_WORDS)
            rows.append((q[peak], right, np.full(len(right), sample.weight)))
    return Calibration.fit(*map(np.concatenate, zip(*rows, strict=True)))
