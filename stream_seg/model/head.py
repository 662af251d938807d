"""A scoring head: what gives q, and the rule that turns q into boundaries."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_seg.events import Evidence
from stream_seg.jit import kernel, plain_or_compiled
from stream_seg.model.arrays import Array
from stream_seg.text.codes import Codes

Positions: TypeAlias = NDArray[np.int64]
Scores: TypeAlias = NDArray[np.float32]

# No score may depend on a word further back than this, even through topicality or candidates.
REACH = 700
LONGEST_RADIUS = 60


class Context(msgspec.Struct, frozen=True, gc=False):
    """A stretch of one stream, with an entry for each word in each field.

    The last two may have spare entries at their ends.
    """

    words: list[str]
    codes: Codes
    topicality: Scores
    early: Scores  # the early head's q at candidates, and 0 elsewhere


class Feature(NamedTuple):
    """A row of `inspect`. The multiplier is that of the odds of a boundary."""

    name: str
    multiplier: float


class Scorer(Protocol):
    """q at position p is a function of the words from p - REACH up to p + lookahead - 1.

    The context ends sooner only where the stream does.
    """

    @property
    def lookahead(self) -> int: ...

    @property
    def uses_topicality(self) -> bool:
        """If not, the context's topicality need not be filled in."""

    def score(self, context: Context, positions: Positions) -> Scores:
        """q at each of some candidates, given in rising order."""

    def explain(self, context: Context, position: int) -> list[Evidence]:
        """Every feature's share of one score, in any order."""

    def features(self) -> list[Feature]: ...

    def arrays(self) -> dict[str, Array]: ...


@dataclass(frozen=True)
class Head:
    """A boundary is a candidate with q over `threshold` (A) and no better within `radius` (E).

    Candidates whose early q is under `gate` are not scored at all.
    """

    scorer: Scorer
    threshold: float
    radius: int
    gate: float = 0.0


@plain_or_compiled
def is_peak(positions: list[int] | Array, q: list[float] | Array, at: int, radius: int) -> bool:
    """No candidate within `radius` words scores higher. The earlier one wins a tie."""
    other = at - 1
    while other >= 0 and positions[at] - positions[other] <= radius:
        if q[other] >= q[at]:
            return False
        other -= 1
    other = at + 1
    while other < len(q) and positions[other] - positions[at] <= radius:
        if q[other] > q[at]:
            return False
        other += 1
    return True


@kernel
def peaks(positions: NDArray[np.int64], q: Array, radius: int) -> NDArray[np.bool_]:
    mask = np.empty(len(q), np.bool_)
    for at in range(len(q)):
        mask[at] = is_peak(positions, q, at, radius)
    return mask
