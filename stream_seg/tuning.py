"""The options that change a model's decisions at run time."""

import math
from dataclasses import dataclass

from stream_seg.errors import InputError


@dataclass(frozen=True, kw_only=True, slots=True)
class Tuning:
    """Options that change a model's decisions, with no retraining.

    Args:
        sensitivity: From 0 to 1. 0.5 is the model's own threshold, and more finds more boundaries.
        min_words: Find no story shorter than this.
        max_words: Cut a story that grows this long.
        max_delay: The longest that a boundary may wait for more words, in seconds. 0 is no limit.
        early_alerts: Also give a provisional event early, and confirm or retract it later.
        ignore_markers: Do not take a captioner's ">>>" as a boundary.
        explain: Add the features that weighed most to each boundary.

    >>> Tuning(sensitivity=0.75).threshold(0.5)
    0.25
    """

    sensitivity: float = 0.5
    min_words: int = 0
    max_words: int | None = None
    max_delay: float = 60.0
    early_alerts: bool = False
    ignore_markers: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.sensitivity <= 1:
            raise InputError(f"sensitivity is {self.sensitivity}; give a number from 0 to 1")
        if not 0 <= self.max_delay < math.inf:
            raise InputError(f"max_delay is {self.max_delay}; give seconds, or 0 for no limit")
        if self.min_words < 0:
            raise InputError(f"min_words is {self.min_words}; give 0 or more")
        if self.max_words is not None and self.max_words < max(self.min_words, 1):
            raise InputError(
                f"max_words is {self.max_words}; give {max(self.min_words, 1)} or more"
            )

    def threshold(self, tuned: float) -> float:
        """Move a model's threshold by the odds of the sensitivity."""
        against = tuned * (1 - self.sensitivity)
        return against / (against + (1 - tuned) * self.sensitivity)


DEFAULT_TUNING = Tuning()
