"""The public path of `lcsqs.plot_square` in this package."""

from lcsqs.square.plot import plot_square

__all__ = ["plot_square"]
