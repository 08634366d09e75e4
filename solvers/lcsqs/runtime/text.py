"""Conversion between strings and arrays of code points."""

import numpy as np

from lcsqs.runtime.arrays import Ints


def to_code_points(text: str) -> Ints:
    """Return the code points as a writable uint32 array."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def to_compact_code_points(text: str) -> Ints:
    """Return the code points as uint8 if `text` is ASCII, and otherwise as uint32."""
    return (
        np.frombuffer(bytearray(text, "ascii"), np.uint8)
        if text.isascii()
        else to_code_points(text)
    )


def from_code_points(points: Ints) -> str:
    return str(np.ascontiguousarray(points, np.uint32).data, "utf-32-le", "surrogatepass")
