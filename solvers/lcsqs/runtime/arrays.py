"""Type aliases for the arrays in signatures."""

from typing import Any

from numpy.typing import NDArray

# Kernels are compiled for several integer and float widths, so the aliases name no dtype.
type Ints = NDArray[Any]
type Floats = NDArray[Any]
type Bits = NDArray[Any]
