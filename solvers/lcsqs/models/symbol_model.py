"""A cut guide whose network reads the symbols of each string."""

import re
from collections.abc import Sequence

import numpy as np

from lcsqs.models.cut_guides import FixedGuide, create_binned_guide
from lcsqs.models.cut_models import NetworkGuide
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget
from lcsqs.runtime.errors import PredictionUnavailableError, require
from lcsqs.strings.instance import NO_SYMBOL, Instance

_FEATURE = re.compile(r"inside|frequency|dominance|same[+-][1-9]\d*|is-.", re.DOTALL)
_FEATURE_NAMES = "inside, frequency, dominance, same-K, same+K and is-X"
_MAX_POSITIONS = 4_000_000  # A layer of 32 channels then takes 500 MB.
_WORK_PER_VALUE = 5e-9


class SymbolModel(NetworkGuide):
    """Maps [string, position, feature] to the logit of a cut before each position.

    All features are 0 beyond the end of a string that is shorter than the longest.

    inside     1 at every position of the string
    frequency  the relative frequency of this symbol in the string
    dominance  that frequency divided by the highest one in the string
    same-K     whether the symbol K positions earlier is the same; same+K looks ahead
    is-X       whether the symbol is X
    """

    FORMAT = "lcsqs-letter-model"
    DEFAULT_FEATURES = ("inside", "frequency", "dominance", "same-2", "same-1", "same+1", "same+2")

    @staticmethod
    def check_features(features: Sequence[str]) -> None:
        require(features, "a model needs at least one feature")
        for name in features:
            require(
                _FEATURE.fullmatch(str(name)),
                f"unknown feature {name!r}; there are {_FEATURE_NAMES}",
            )

    @staticmethod
    def get_shape(instance: Instance) -> tuple[int, ...]:
        return len(instance), max(int(instance.lengths.max()), 1)

    @staticmethod
    def encode(
        features: Sequence[str], instance: Instance, solution: Ints, seed: int, budget: Budget
    ) -> Floats:
        string_count, positions = SymbolModel.get_shape(instance)
        if string_count * positions > _MAX_POSITIONS:
            raise PredictionUnavailableError(
                f"a symbol model takes at most {_MAX_POSITIONS:,} positions"
            )
        budget.charge(_WORK_PER_VALUE * string_count * positions * len(features))
        inside = np.arange(positions) < instance.lengths[:, None]
        offsets = np.minimum(
            instance.starts[:, None] + np.arange(positions), instance.ends[:, None]
        )
        codes = instance.codes[offsets]
        inputs = np.empty((string_count, positions, len(features)), np.float32)
        for column, name in enumerate(features):
            inputs[:, :, column] = (
                inside if name == "inside" else _compute_feature(name, instance, codes)
            )
        return inputs

    @staticmethod
    def interpret(instance: Instance, outputs: Floats) -> FixedGuide:
        lengths = np.maximum(instance.lengths, 1)[:, None]
        positions = np.arange(outputs.shape[1])
        logits = np.where(positions < lengths, outputs, -np.inf)
        probabilities = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
        offsets = (positions < lengths).astype(np.int64)
        offsets[np.arange(len(offsets)), lengths[:, 0] - 1] += instance.lengths + 2 - lengths[:, 0]
        return create_binned_guide(instance, probabilities, positions / lengths, offsets)

    def estimate_encoding_work(self, instance: Instance) -> float:
        return _WORK_PER_VALUE * float(np.prod(self.get_shape(instance))) * len(self.features)


def _compute_feature(name: str, instance: Instance, codes: Ints) -> Floats:
    matchable = codes != NO_SYMBOL
    if name.startswith("is-"):
        return matchable & np.isin(codes, np.flatnonzero(instance.alphabet == ord(name[-1])))
    if name in ("frequency", "dominance"):
        keys = codes + 1 + np.arange(len(codes))[:, None] * (len(instance.alphabet) + 1)
        if keys.max() > _MAX_POSITIONS:  # A table of all strings and symbols would be mostly empty.
            keys = np.unique(keys, return_inverse=True)[1]
        counts = matchable * np.bincount(keys.ravel())[keys]
        denominators = instance.lengths if name == "frequency" else counts.max(axis=1)
        return counts / np.maximum(denominators, 1)[:, None]
    offset = int(name.removeprefix("same"))
    distance, same = abs(offset), np.zeros(codes.shape, bool)
    target = same[:, :-distance] if offset > 0 else same[:, distance:]
    np.equal(codes[:, distance:], codes[:, :-distance], out=target)
    return same & matchable
