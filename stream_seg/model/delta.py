"""Stores a model as its differences from another.

A bundled file stays in git for ever, and most of it is word statistics or the transformer. A model
that is retrained on those same parts is therefore kept as a small file beside it.
"""

import zlib

import numpy as np

from stream_seg.model.arrays import Array, Arrays, nest, part, require

PACKED = "packed"  # the prefix of an array that is compressed; the old one gives its shape


def subtract(new: Arrays, old: Arrays) -> dict[str, Array]:
    """The arrays of `new` that differ."""
    require(old.keys() <= new.keys(), "it lacks some arrays of the model that it is to update")
    delta = {}
    for name, array in new.items():
        if name not in old or (array.shape, array.dtype) != (old[name].shape, old[name].dtype):
            delta[name] = array
        elif not np.array_equal(array, old[name]):
            delta |= nest(PACKED, {name: np.frombuffer(zlib.compress(array.tobytes()), np.uint8)})
    return delta


def add(old: Arrays, delta: Arrays) -> dict[str, Array]:
    """The inverse of `subtract`."""
    new = {name: array for name, array in {**old, **delta}.items() if not name.startswith(PACKED)}
    for name, packed in part(delta, PACKED).items():
        # A read-only array would make numba compile its kernels a second time.
        unpacked = bytearray(zlib.decompress(packed.data))
        new[name] = np.frombuffer(unpacked, old[name].dtype).reshape(old[name].shape)
    return new
