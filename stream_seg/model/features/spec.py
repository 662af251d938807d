"""A list of features, checked so that the kernel can follow it blindly."""

import functools
from dataclasses import dataclass

import numpy as np

from stream_seg.model.arrays import Array, Arrays, from_lines, require, take, take_lines
from stream_seg.model.features.cohesion import VectorTable
from stream_seg.model.features.spans import (
    AHEAD,
    BACK,
    COLUMN,
    FIRST_FEATURE,
    LINKS,
    SUMS,
    Anchor,
    FeatureKind,
    compute_features,
)
from stream_seg.model.head import REACH, Context, Positions
from stream_seg.model.statistics import WordStatistics
from stream_seg.presets import LONGEST_LOOKAHEAD

_CODE_BITS = 63
_PREPARED = {FeatureKind.COSINE: SUMS, FeatureKind.SHARED: LINKS, FeatureKind.CACHE: LINKS}


@dataclass(frozen=True)
class FeatureSpec:
    anchors: Array
    features: Array
    names: list[str]

    def compute(
        self,
        context: Context,
        positions: Positions,
        statistics: WordStatistics,
        traits: Array,
        given: Array,
        vectors: tuple[VectorTable, Array] | None = None,
    ) -> Array:
        """`vectors` is a table and each word's row of it, to use in place of word vectors."""
        anchors, plan = self._plan
        table, rows = vectors or (statistics.vector_table, context.codes)
        out = np.empty((len(positions), len(plan) - FIRST_FEATURE), np.float32)
        compute_features(
            anchors,
            plan,
            positions,
            context.codes,
            context.topicality,
            context.early,
            statistics.vocabulary.rarity,
            traits,
            table.rows,
            table.first,
            rows,
            given,
            out,
        )
        return out

    @functools.cached_property
    def _plan(self) -> tuple[Array, Array]:
        """The anchors and the features, as `compute_features` takes them."""
        # A difference reads earlier features, so differences keep their order.
        kinds, values = self.features[:, :2].T
        order = np.lexsort((values * (kinds != FeatureKind.DIFFERENCE), kinds))
        plan = np.zeros((FIRST_FEATURE + len(order), AHEAD + 1), np.int64)
        plan[FIRST_FEATURE:, :COLUMN], plan[FIRST_FEATURE:, COLUMN] = self.features[order], order
        read: dict[int, list[int]] = {}  # the anchors of the features that read each preparation
        firsts: dict[tuple[int, int], int] = {}
        for row, (kind, value, *operands) in enumerate(self.features[order].tolist()):
            if kind in _PREPARED:
                read.setdefault(_PREPARED[kind], []).extend(operands)
            elif kind in (FeatureKind.FLAG_SHARE, FeatureKind.TRAIT):
                first = firsts.setdefault((kind, value), FIRST_FEATURE + row)
                read.setdefault(first, []).extend(operands[:2])
        for row, own in read.items():
            offsets = self.anchors[own, 1:3]
            plan[row, BACK], plan[row, AHEAD] = min(offsets.min(), 0), max(offsets.max(), 1)
        is_summed = np.isin(np.arange(len(self.anchors)), read.get(SUMS, []))
        return np.column_stack([self.anchors, is_summed]), plan

    def arrays(self) -> dict[str, Array]:
        return {"edges": self.anchors, "measures": self.features, "names": from_lines(self.names)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, traits: int, given: int) -> "FeatureSpec":
        """`traits` and `given` count the rows and columns that features may name."""
        anchors = take(arrays, "edges", np.int64, None, 4, within=(-REACH, LONGEST_LOOKAHEAD))
        for kind, nearest, _, value in anchors.tolist():
            searches = kind != Anchor.FIXED
            require(0 <= kind < len(Anchor) and searches == bool(nearest), "an anchor is unknown")
            require(kind != Anchor.FLAG or 0 <= value < _CODE_BITS, "an anchor is out of range")
        names = take_lines(arrays, "names")
        features = take(arrays, "measures", np.int64, len(names), 6, within=(0, 1000))
        values = {FeatureKind.TRAIT: traits, FeatureKind.GIVEN: given}
        for column, (kind, value, *operands) in enumerate(features.tolist()):
            operands_known = max(operands) < (
                column if kind == FeatureKind.DIFFERENCE else len(anchors)
            )
            value_known = value < values.get(kind, _CODE_BITS)
            require(
                kind < len(FeatureKind) and operands_known and value_known, "a feature is unknown"
            )
        return cls(anchors, features, names)
