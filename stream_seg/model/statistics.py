"""What a model knows of words, apart from any labels."""

import functools
from dataclasses import dataclass

import numpy as np

from stream_seg.model.arrays import Array, Arrays, nest, part, require, take
from stream_seg.model.candidates import SPLITTER_LAG, SPLITTER_SLOTS
from stream_seg.model.features.cohesion import LARGEST_COMPONENT, VectorTable
from stream_seg.model.features.topicality import Topicality
from stream_seg.model.vocabulary import Vocabulary


@dataclass(frozen=True)
class WordStatistics:
    vocabulary: Vocabulary
    topicality: Topicality
    keyness: Array  # how good a keyword each word makes
    splitter: Array  # may be empty
    vectors: Array  # may have no columns

    @functools.cached_property
    def vector_table(self) -> VectorTable:
        return VectorTable.of(self.vectors)

    @functools.cached_property
    def candidate_lag(self) -> int:
        """Words that must follow a position before it is known to be a candidate or not."""
        return SPLITTER_LAG if len(self.splitter) else 0

    def arrays(self) -> dict[str, Array]:
        return (
            nest("vocabulary", self.vocabulary.arrays())
            | nest("topicality", self.topicality.arrays())
            | {"keyness": self.keyness, "splitter": self.splitter, "vectors": self.vectors}
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "WordStatistics":
        vocabulary = Vocabulary.from_arrays(part(arrays, "vocabulary"))
        size = len(vocabulary)
        splitter = take(arrays, "splitter", np.int8, None)
        require(len(splitter) in (0, SPLITTER_SLOTS), "the splitter has the wrong size")
        components = (-LARGEST_COMPONENT, LARGEST_COMPONENT)
        return cls(
            vocabulary,
            Topicality.from_arrays(part(arrays, "topicality"), size),
            take(arrays, "keyness", np.uint8, size),
            splitter,
            take(arrays, "vectors", np.int8, size, None, within=components),
        )
