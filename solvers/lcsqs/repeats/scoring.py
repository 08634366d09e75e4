"""The scoring scheme of local squares. The costs are derived from the composition."""

import math
from dataclasses import dataclass
from functools import cached_property

MATCH_SCORE = 20  # All scores are integers in these units.

# The costs suit copies that conserve a fraction min(1.4 · sqrt(q), 0.7) of their symbols and match
# with the random probability q elsewhere. That is 78% identity for DNA and 40% for protein.
_CONSERVATION_FACTOR, _MAX_CONSERVATION = 1.4, 0.7
_INDEL_NATS = 3.0  # The cost of an indel, in nats.
_MIN_ALPHABET_SIZE = 1.25
# A score of s nats occurs about once in a·exp(b·s) cells of random strings (fitted, σ = 2 to 200).
_CELLS_PER_TRIAL, _TAIL_DECAY = 14, 0.88


@dataclass(frozen=True)
class Scoring:
    """Log-odds scores of homologous against random substrings, scaled so that a match is
    `MATCH_SCORE`.
    """

    effective_alphabet_size: float  # 1 / Σ frequency².

    @cached_property
    def _match_probability(self) -> float:
        return 1 / max(self.effective_alphabet_size, _MIN_ALPHABET_SIZE)

    @cached_property
    def _identity(self) -> float:
        conservation = min(
            _CONSERVATION_FACTOR * math.sqrt(self._match_probability), _MAX_CONSERVATION
        )
        return conservation + (1 - conservation) * self._match_probability

    def _to_score(self, nats: float) -> int:
        return max(
            round(MATCH_SCORE * nats / math.log(self._identity / self._match_probability)), 1
        )

    @cached_property
    def substitution(self) -> int:
        """The cost of a mismatch: log((1 − q) / (1 − identity))."""
        return self._to_score(math.log((1 - self._match_probability) / (1 - self._identity)))

    @cached_property
    def indel(self) -> int:
        """The cost of an inserted or deleted symbol."""
        return self._to_score(_INDEL_NATS)

    def get_kmer_length(self, length: int) -> int:
        """Return the smallest k for which random k-mers rarely repeat in a
        string of this `length`.
        """
        return math.ceil(math.log(length) / -math.log(self._match_probability)) + 1

    def get_random_score(self, cells: float, probability: float = 1.0) -> int:
        """Return the score that random strings reach in this many `cells` with about this
        `probability`.
        """
        trials = max(cells / _CELLS_PER_TRIAL, 1) / probability
        return self._to_score(math.log(trials) / _TAIL_DECAY)
