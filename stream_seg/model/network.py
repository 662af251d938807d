"""A neural network with one hidden layer, from a row of features to a probability."""

import math
from dataclasses import dataclass, fields

import numpy as np

from stream_seg.jit import kernel
from stream_seg.model.arrays import Array, Arrays, take
from stream_seg.model.head import Scores

# In standard deviations. A feed unlike any in training must not let one feature decide alone.
Z_SCORE_CLIP = 6.0
_CLIP = np.float32(Z_SCORE_CLIP)


@dataclass(frozen=True)
class Network:
    centres: Array
    scales: Array
    hidden: Array  # a row for each feature, then the biases
    output: Array  # a weight for each hidden unit, then the intercept
    effects: Array  # for `inspect`: what a high value of each feature adds, against a low one

    def predict(self, features: Array) -> Scores:
        q = np.empty(len(features), np.float32)
        _predict(features, self.centres, self.scales, self.hidden, self.output, q)
        return q

    def standardised(self, features: Array) -> Array:
        return np.asarray(
            ((features - self.centres) * self.scales).clip(-Z_SCORE_CLIP, Z_SCORE_CLIP)
        )

    def shares(self, features: Array) -> Array:
        """What each feature adds to the log odds of an average candidate.

        Each unit's change is shared out as its input was (DeepLIFT), so the shares add up.
        """
        inputs, weights, biases = self.standardised(features), self.hidden[:-1], self.hidden[-1]
        moved = inputs @ weights
        passed = ((biases + moved).clip(0) - biases.clip(0)) / np.where(moved == 0, 1, moved)
        return np.asarray(inputs * ((passed * self.output[:-1]) @ weights.T))

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, features: int) -> "Network":
        hidden = take(arrays, "hidden", np.float32, features + 1, None)
        return cls(
            take(arrays, "centres", np.float32, features),
            take(arrays, "scales", np.float32, features),
            hidden,
            take(arrays, "output", np.float32, hidden.shape[1] + 1),
            take(arrays, "effects", np.float32, features, within=(-100, 100)),
        )


@kernel
def _predict(
    features: Array, centres: Array, scales: Array, hidden: Array, output: Array, q: Scores
) -> None:
    """Not a matrix product, whose rounding would depend on how many rows it is given."""
    count, width = len(centres), hidden.shape[1]
    inputs, units = np.empty(count, np.float32), np.empty(width, np.float32)
    for row in range(len(features)):
        for unit in range(width):
            units[unit] = hidden[count, unit]
        for column in range(count):
            distance = (features[row, column] - centres[column]) * scales[column]
            distance = -_CLIP if distance < -_CLIP else distance
            inputs[column] = _CLIP if distance > _CLIP else distance
        # Four features at a time, to load and store the units less often.
        for at in range(0, count - 3, 4):
            a, b, c, d = inputs[at], inputs[at + 1], inputs[at + 2], inputs[at + 3]
            for unit in range(width):
                first = a * hidden[at, unit] + b * hidden[at + 1, unit]
                units[unit] += first + (c * hidden[at + 2, unit] + d * hidden[at + 3, unit])
        for at in range(count - count % 4, count):
            for unit in range(width):
                units[unit] += inputs[at] * hidden[at, unit]
        total = output[width]
        for unit in range(width):
            total += (units[unit] if units[unit] > 0 else np.float32(0)) * output[unit]
        q[row] = 1 / (1 + math.exp(-total))
