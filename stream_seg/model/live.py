"""The scorer of the `live` preset: phrases and span features, into a network."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from stream_seg.events import Evidence
from stream_seg.model.arrays import Array, Arrays, from_lines, nest, part, require, take, take_lines
from stream_seg.model.features.phrases import (
    MOST_COLUMNS,
    PHRASE_SLOTS,
    SIDES,
    pack_rows,
    phrase_scores,
)
from stream_seg.model.features.spans import FeatureKind
from stream_seg.model.features.spec import FeatureSpec
from stream_seg.model.head import (
    Context,
    Feature,
    Positions,
    Scores,
)
from stream_seg.model.network import Network
from stream_seg.model.sentences import SentenceFeatures
from stream_seg.model.statistics import WordStatistics
from stream_seg.presets import LONGEST_LOOKAHEAD, SHORTEST_LOOKAHEAD
from stream_seg.text.codes import Codes


@dataclass(frozen=True)
class Lexicon:
    """The phrase weights and word traits. A model's scorers share it."""

    statistics: WordStatistics
    phrases: Array
    target_names: list[str]
    traits: Array  # a row of word weights for each trait, such as belonging to an advert
    trait_names: list[str]

    def scores(self, codes: Codes, positions: Positions, lookahead: int) -> Array:
        scores = np.empty((len(positions), 2 * len(self.target_names)), np.float32)
        phrase_scores(codes, positions, lookahead, self._packed, scores)
        return scores

    @functools.cached_property
    def _packed(self) -> Array:
        return pack_rows(self.phrases)

    @property
    def score_names(self) -> list[str]:
        """Of the columns of `scores`."""
        return [
            f"cue phrases {side} it, for {name}" for name in self.target_names for side in SIDES
        ]

    def arrays(self) -> dict[str, Array]:
        names = from_lines(self.target_names + self.trait_names)
        return {"cues": self.phrases, "traits": self.traits, "names": names}

    @classmethod
    def from_arrays(cls, arrays: Arrays, statistics: WordStatistics) -> "Lexicon":
        phrases = take(arrays, "cues", np.int8, PHRASE_SLOTS, None)
        traits = take(arrays, "traits", np.int8, None, len(statistics.vocabulary))
        names, columns = take_lines(arrays, "names"), phrases.shape[1]
        require(len(names) == columns + len(traits), "its phrases and traits are misnamed")
        require(columns <= MOST_COLUMNS, "it has too many kinds of phrase")
        return cls(statistics, phrases, names[:columns], traits, names[columns:])


@dataclass(frozen=True)
class LiveFeatures:
    lexicon: Lexicon
    spec: FeatureSpec
    lookahead: int
    sentences: SentenceFeatures | None = None

    @property
    def names(self) -> list[str]:
        return self.spec.names + (self.sentences.spec.names if self.sentences else [])

    def compute(self, context: Context, positions: Positions) -> Array:
        lexicon = self.lexicon
        phrases = lexicon.scores(context.codes, positions, self.lookahead)
        own = self.spec.compute(context, positions, lexicon.statistics, lexicon.traits, phrases)
        if self.sentences is None:
            return own
        more = self.sentences.compute(context, positions, lexicon.statistics, self.lookahead)
        return np.hstack([own, more])


@dataclass(frozen=True)
class LiveScorer:
    inputs: LiveFeatures
    network: Network

    @functools.cached_property
    def lookahead(self) -> int:
        return self.inputs.lookahead

    @functools.cached_property
    def uses_topicality(self) -> bool:
        return FeatureKind.TOPICALITY in self.inputs.spec.features[:, 0]

    def score(self, context: Context, positions: Positions) -> Scores:
        return self.network.predict(self.inputs.compute(context, positions))

    def explain(self, context: Context, position: int) -> list[Evidence]:
        shares = self.network.shares(self.inputs.compute(context, np.array([position]))[0])
        return list(map(Evidence, self.inputs.names, shares.tolist()))

    def features(self) -> list[Feature]:
        effects = self.network.effects.tolist()
        rows = zip(self.inputs.names, map(math.exp, effects), strict=True)
        return sorted(map(Feature._make, rows), key=lambda row: -abs(math.log(row.multiplier)))

    def arrays(self) -> dict[str, Array]:
        sentences = self.inputs.sentences
        return (
            {"lookahead": np.array([self.lookahead])}
            | nest("plan", self.inputs.spec.arrays())
            | nest("network", self.network.arrays())
            | nest("sentences", sentences.arrays() if sentences else {})
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays, lexicon: Lexicon) -> "LiveScorer":
        allowed = (SHORTEST_LOOKAHEAD, LONGEST_LOOKAHEAD)
        lookahead = take(arrays, "lookahead", np.int64, 1, within=allowed).item()
        spec = FeatureSpec.from_arrays(
            part(arrays, "plan"), len(lexicon.traits), len(lexicon.score_names)
        )
        neural = part(arrays, "sentences")
        sentences = SentenceFeatures.from_arrays(neural) if neural else None
        inputs = LiveFeatures(lexicon, spec, lookahead, sentences)
        return cls(inputs, Network.from_arrays(part(arrays, "network"), len(inputs.names)))
