"""A symbol profile of the solution, fitted to the instance by belief propagation.

Each string is one factor. Its message to step t is the normalised `symbol_weights` of its forward
pass, and its own profile is the product of all other messages. A square's chain has two steps for
each index of the solution. The beam search then scores an offset by log β, see `profile_passes`.
"""

import math
from typing import NamedTuple

import numpy as np

from lcsqs.beam.probability import compute_log_probability
from lcsqs.beam.profile_passes import LANES, PassArrays, run_backward_pass, run_forward_pass
from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.budget import Budget, BudgetExhaustedError
from lcsqs.runtime.jit import kernel, subroutine
from lcsqs.runtime.simd import approximate_log2, as_pointer, convert, load, store, view
from lcsqs.strings.instance import Instance

UNITS_PER_BIT = 32
_BAND_DEVIATIONS = 4.5  # The band's width in steps, divided by the square root of their number.
_UNIFORM_WEIGHT = 0.02  # Mixed into each profile, so that no symbol is impossible.
_MESSAGE_FLOOR = 1e-3
# A step beyond the end of a string has the probability match_probability^this, so that a beam that
# cannot reach the target length is still guided.
_OVERRUN_EXPONENT = 3
_MIN_LOG_PROBABILITY = -570.0  # Within the normal range of float64.
# Nominal seconds: of one pass per offset and per band entry, and of one entry of a message.
_OFFSET_WORK, _ENTRY_WORK, _MESSAGE_WORK = 4e-9, 3.5e-10, 6e-9
_WORK_PER_CALL = 0.005


class ProfileTable(NamedTuple):
    log_betas: Ints  # [offset, step − band start]: log2 β, in UNITS_PER_BIT
    band_starts: Ints  # [offset]


class ProfileProblem(NamedTuple):
    """The strings and the target for which a profile is fitted."""

    instance: Instance
    string_indices: Ints
    expected_lengths: Floats  # [offset]: the table of the i.i.d. model
    match_probability: float
    target: int  # The solution's length.

    @property
    def step_count(self) -> int:
        return self.instance.copies * self.target

    @property
    def band(self) -> int:
        return LANES * math.ceil(_BAND_DEVIATIONS * math.sqrt(self.step_count) / LANES)

    @property
    def _message_count(self) -> int:
        return len(self.string_indices) * self.step_count * self.instance.alphabet_size

    def estimate_bytes(self) -> int:
        row_bytes = 2 * len(self.instance.codes) + 8 * int(self.instance.lengths.max())
        return self.band * row_bytes + 4 * self._message_count

    def estimate_work(self, sweep_count: int) -> float:
        """Return the nominal seconds of a fit. Writing the table costs as much as a sweep."""
        offset_count = int(self.instance.lengths[self.string_indices].sum())
        pass_work = offset_count * (_OFFSET_WORK + _ENTRY_WORK * self.band)
        return (sweep_count + 1) * (2 * pass_work + _MESSAGE_WORK * self._message_count)

    def would_underflow(self) -> bool:
        """Return whether β of the shortest string would be too small for float64."""
        shortest = self.expected_lengths[self.instance.starts].min() / self.match_probability
        log_probability = compute_log_probability(
            self.step_count, max(int(shortest), self.step_count), self.match_probability
        )
        return log_probability < _MIN_LOG_PROBABILITY


class _Beliefs(NamedTuple):
    starts: Ints  # [string]
    ends: Ints
    messages: Floats  # [string, step, symbol]
    products: Floats  # [index in the solution, symbol]: of all messages, scaled to a maximum of 1


def create_pass_arrays(problem: ProfileProblem, band: int) -> PassArrays:
    instance, step_count, table = problem.instance, problem.step_count, problem.expected_lengths
    # The steps span a short string. In a long one they advance at the i.i.d. model's rate.
    totals = table[instance.starts]
    rates = np.maximum(step_count / totals, 1)
    sizes = instance.lengths + 2
    centres = np.repeat(rates * totals - band / 2, sizes) - np.repeat(rates, sizes) * table
    stride = step_count + band + 2 * LANES
    missing_steps = np.maximum(step_count + 1 - np.arange(stride), 0)
    log_terminal = _OVERRUN_EXPONENT * math.log(problem.match_probability) * missing_steps
    profile, snapshots, symbol_weights = np.zeros((3, instance.alphabet_size, stride))
    return PassArrays(
        instance.codes,
        centres.clip(0, step_count).astype(np.int32),
        np.exp(np.maximum(log_terminal, _MIN_LOG_PROBABILITY)),
        profile,
        np.empty(stride),
        snapshots,
        np.empty((instance.lengths.max() + 1, band)),
        symbol_weights,
    )


def fit_profile(problem: ProfileProblem, sweep_count: int, budget: Budget) -> ProfileTable:
    """Update each string's message `sweep_count` times. Raises BudgetExhaustedError."""
    instance, indices = problem.instance, problem.string_indices
    arrays = create_pass_arrays(problem, problem.band)
    beliefs = _Beliefs(
        instance.starts[indices],
        instance.ends[indices],
        np.ones((len(indices), problem.step_count, instance.alphabet_size), np.float32),
        np.ones((problem.target, instance.alphabet_size)),
    )
    log_betas = np.empty((len(instance.codes), problem.band), np.int16)
    string_work = problem.estimate_work(0) / len(indices)
    strings_per_call = math.ceil(_WORK_PER_CALL / string_work)
    for sweep in range(sweep_count + 1):
        for first in range(0, len(indices), strings_per_call):
            if budget.expired:
                raise BudgetExhaustedError
            last = min(first + strings_per_call, len(indices))
            _visit_strings(arrays, beliefs, first, last, log_betas, sweep == sweep_count)
            budget.charge((last - first) * string_work)
    return ProfileTable(log_betas, arrays.band_starts)


@kernel
def _visit_strings(
    arrays: PassArrays, beliefs: _Beliefs, first: int, last: int, log_betas: Ints, is_final: bool
) -> None:
    """Update the strings' messages, or in the final sweep write their `log_betas`."""
    for string in range(first, last):
        start, end = beliefs.starts[string], beliefs.ends[string]
        _set_profile(arrays, beliefs, string)
        run_backward_pass(arrays, start, end)
        if is_final:
            _store_logarithms(arrays.betas, log_betas, start, end)
        else:
            run_forward_pass(arrays, start, end)
            _update_messages(arrays, beliefs, string)


@subroutine
def _set_profile(arrays: PassArrays, beliefs: _Beliefs, string: int) -> None:
    """q[t] ∝ the product of all messages to t's index, except this string's message to t."""
    _, step_count, symbol_count = beliefs.messages.shape
    for step in range(step_count):
        products = as_pointer(beliefs.products[step % len(beliefs.products)])
        message, total = as_pointer(beliefs.messages[string, step]), 0.0
        for symbol in range(symbol_count):
            arrays.profile[symbol, step + 1] = products[symbol] / message[symbol]
            total += arrays.profile[symbol, step + 1]
        scale, floor = (1 - _UNIFORM_WEIGHT) / total, _UNIFORM_WEIGHT / symbol_count
        for symbol in range(symbol_count):
            arrays.profile[symbol, step + 1] = scale * arrays.profile[symbol, step + 1] + floor


@subroutine
def _update_messages(arrays: PassArrays, beliefs: _Beliefs, string: int) -> None:
    """Damping moves each message's logarithm three quarters of the way to the new one."""
    _, step_count, symbol_count = beliefs.messages.shape
    for step in range(step_count):
        products = as_pointer(beliefs.products[step % len(beliefs.products)])
        message, total, largest = as_pointer(beliefs.messages[string, step]), 1e-300, 0.0
        for symbol in range(symbol_count):
            total += arrays.symbol_weights[symbol, step + 1]
        for symbol in range(symbol_count):
            new = arrays.symbol_weights[symbol, step + 1] * (symbol_count / total) + _MESSAGE_FLOOR
            root = np.sqrt(np.float32(new) / message[symbol])
            factor = root * np.sqrt(root)
            message[symbol] *= factor
            products[symbol] *= factor
            largest = max(largest, products[symbol])
        for symbol in range(symbol_count):
            products[symbol] = max(products[symbol] * (1 / largest), 1e-200)


@subroutine
def _store_logarithms(betas: Floats, log_betas: Ints, start: int, end: int) -> None:
    band = log_betas.shape[1]
    for entry in range(0, (end - start + 1) * band, LANES):
        # The high half of a float64 has its exponent, with a bias of 1023, and 20 mantissa bits.
        high_bits = convert(view(load(betas, entry, LANES), np.int64) >> 32, np.int32)
        logarithms = approximate_log2(high_bits, 20, 1023) * UNITS_PER_BIT
        store(log_betas, start * band + entry, convert(convert(logarithms, np.int32), np.int16))
