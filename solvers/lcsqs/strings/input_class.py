"""The input class of a set of strings, computed without kernels."""

from collections.abc import Sequence
from itertools import islice

from lcsqs.runtime.precompilation import InputClass

# The largest value of each class. Kernels are the same for all inputs of a class.
ALPHABET_SIZES = (4, 16, 32, 64, 65)
MAX_LENGTHS = (0, 65_535)


def classify_input(strings: Sequence[str], copies: int, ignore: str) -> InputClass:
    """Only symbols that occur `copies` times in every string count towards the alphabet size."""
    shortest = min(strings, key=len)
    candidates = set(shortest) - set(ignore)
    usable = (symbol for symbol in candidates if all(s.count(symbol) >= copies for s in strings))
    usable_count = len(list(islice(usable, ALPHABET_SIZES[-1])))
    longest = max(map(len, strings))
    return InputClass(
        alphabet_size=next(size for size in ALPHABET_SIZES if size >= usable_count),
        max_length=max(length for length in MAX_LENGTHS if length <= longest),
        is_ascii=all(map(str.isascii, strings)),
    )
