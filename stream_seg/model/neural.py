"""The scorer of the `neural` preset: a `live` scorer, checked by the transformer.

A window costs the transformer as much as 20,000 words cost `live`, so it is run only where `live`
is in doubt. Such a candidate is an *anchor*: its window is the words around it, and the candidates
just after it use that window too. A logistic regression, the *combination*, then weighs `live`'s
log odds against the transformer's outputs. Elsewhere `live`'s score stands.

A candidate's anchor depends only on the scores at and before it, and a window only on its anchor.
So the result does not depend on how the words were cut, nor on where the context begins.
"""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from stream_seg.events import Evidence
from stream_seg.model.arrays import Array, Arrays, nest, part, require, take
from stream_seg.model.candidates import find_candidates
from stream_seg.model.head import Context, Feature, Positions, Scores
from stream_seg.model.live import LiveScorer
from stream_seg.model.transformer import LONGEST_WINDOW, Transformer
from stream_seg.text.codes import UNPUNCTUATED, Codes

LOOKBACK = 100  # words; `live` reads 600 before each of them, which together is REACH
NEAR, AROUND = 2, 14  # words on each side of a candidate
LOG_ODDS_CLIP = 9.0

FEATURES = (
    "the live model's score",
    f"transformer: a story starts within {NEAR} words",
    f"transformer: a story starts within {AROUND} words",
    "transformer: the next words open a story",
    "transformer: the last words close a story",
    "no punctuation",
)


def log_odds(q: float) -> float:
    """Clipped, as one certain input must not overrule the others."""
    least = 1 / (1 + math.exp(LOG_ODDS_CLIP))
    q = min(max(q, least), 1 - least)
    return math.log(q / (1 - q))


def window_features(outputs: Array, at: int) -> list[float]:
    """The transformer's FEATURES for the word at `at`, which is not the window's first."""
    boundary, _, opening, closing, *_ = (0.5 + np.tanh(outputs.astype(np.float64) / 2) / 2).T
    chances = (
        boundary[max(at - NEAR, 0) : at + NEAR + 1].sum(),
        boundary[max(at - AROUND, 0) : at + AROUND + 1].sum(),
        opening[at : at + AROUND].mean(),
        closing[max(at - AROUND, 0) : at].mean(),
    )
    return list(map(log_odds, chances))


@dataclass(frozen=True)
class Windows:
    """Where the transformer is run. Lengths are in words."""

    before: int  # the anchor
    after: int  # from the anchor on; at most the look-ahead
    shared: int  # a window also serves the candidates up to this far after its anchor
    gate: float  # the least score of an anchor
    sure: float = 1.0  # its highest

    def within(self, lookahead: int) -> "Windows":
        """The same windows, cut to a shorter look-ahead if need be."""
        after = min(self.after, lookahead)
        return replace(self, after=after, shared=self.shared * after // self.after)

    def anchors(self, positions: Sequence[int], q: Sequence[float]) -> list[int | None]:
        """For each candidate, the anchor whose window serves it, if any.

        Of the doubtful candidates in the LOOKBACK words up to it, the first is an anchor, and so is
        each that the last anchor does not serve.
        """
        likely = [at for at, own in zip(positions, q, strict=True) if self.gate <= own <= self.sure]
        found: list[int | None] = []
        for position in positions:
            anchor = -LOOKBACK
            for at in likely[bisect(likely, position - LOOKBACK) : bisect(likely, position)]:
                if at - anchor > self.shared:
                    anchor = at
            found.append(anchor if position - anchor <= self.shared else None)
        return found


@dataclass(frozen=True)
class NeuralFeatures:
    transformer: Transformer
    windows: Windows

    def compute(
        self, words: Sequence[str], codes: Codes, positions: Positions, q: Scores, first: int = 0
    ) -> dict[int, list[float]]:
        """FEATURES by position, for those from `first` on that have an anchor. `q` is live's."""
        rows, places, scores = {}, positions.tolist(), q.tolist()
        for at, own, anchor in zip(
            places, scores, self.windows.anchors(places, scores), strict=True
        ):
            if anchor is not None and at >= first:
                span = slice(max(anchor - self.windows.before, 0), anchor + self.windows.after)
                read = window_features(
                    self.transformer.read(words[span], codes[span]), at - span.start
                )
                rows[at] = [log_odds(own), *read, float(codes[at] & UNPUNCTUATED != 0)]
        return rows


@dataclass(frozen=True)
class NeuralScorer:
    live: LiveScorer
    early_gate: float  # the head's: `live` knows nothing of the candidates under it
    inputs: NeuralFeatures
    weights: Array  # of the combination: one for each feature, then the intercept

    @property
    def lookahead(self) -> int:
        return self.live.lookahead

    @property
    def uses_topicality(self) -> bool:
        return self.live.uses_topicality

    def score(self, context: Context, positions: Positions) -> Scores:
        rows, q = self._rows(context, positions), self.live.score(context, positions)
        for index, position in enumerate(positions.tolist()):
            if position in rows:
                q[index] = 0.5 + math.tanh(math.fsum(self.weights * [*rows[position], 1]) / 2) / 2
        return q

    def _rows(self, context: Context, positions: Positions) -> dict[int, list[float]]:
        first, last = int(positions[0]), int(positions[-1])
        low = first - LOOKBACK
        near = find_candidates(context.codes, context.early, low, last + 1, self.early_gate)
        if not len(near):
            return {}
        q = self.live.score(context, near)
        return self.inputs.compute(context.words, context.codes, near, q, first)

    def explain(self, context: Context, position: int) -> list[Evidence]:
        own = self.live.explain(context, position)
        row = self._rows(context, np.array([position])).get(position)
        if row is None:
            return own
        weight, shares = float(self.weights[0]), (self.weights[1:-1] * row[1:]).tolist()
        scaled = [Evidence(one.feature, one.weight * weight) for one in own]
        return [*scaled, *map(Evidence, FEATURES[1:], shares)]

    def features(self) -> list[Feature]:
        """The combination's multipliers are for one unit of each feature."""
        return [*map(Feature, FEATURES, np.exp(self.weights).tolist()), *self.live.features()]

    def arrays(self) -> dict[str, Array]:
        *lengths, gate, sure = astuple(self.inputs.windows)
        gates = np.array([gate, sure])
        own = {"lengths": np.array(lengths), "gate": gates, "weights": self.weights}
        return self.live.arrays() | nest("transformer", own | self.inputs.transformer.arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays, live: LiveScorer, early_gate: float) -> "NeuralScorer":
        own = part(arrays, "transformer")
        before, after, shared = take(own, "lengths", np.int64, 3).tolist()
        fits = before > 0 and after <= min(live.lookahead, LONGEST_WINDOW - before)
        require(fits and 0 <= shared < after, "its windows are out of range")
        gates = take(own, "gate", np.float64, None, within=(0, 1)).tolist()
        require(len(gates) in (1, 2), "its gates are out of range")
        weights = take(own, "weights", np.float64, len(FEATURES) + 1, within=(-100, 100))
        windows = Windows(before, after, shared, *gates)
        inputs = NeuralFeatures(Transformer.from_arrays(own), windows)
        return cls(live, early_gate, inputs, weights)
