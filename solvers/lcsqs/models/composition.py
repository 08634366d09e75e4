"""Location of a planted square from local symbol frequencies alone.

Both copies of a shared subsequence bias the local composition in the same way, but within one
string noise hides this. The strings' composition profiles are therefore aligned by
cross-correlation, which yields a consensus with little noise. The consensus repeats itself around
its cut, and each string's shift maps that cut back to the string.

The cost is one pass over the symbols and a few FFTs of length 2 · `BINS`.
"""

from typing import NamedTuple

import numpy as np
from numpy.fft import irfft, rfft

from lcsqs.runtime.arrays import Floats, Ints
from lcsqs.runtime.jit import kernel
from lcsqs.strings.instance import Instance

BINS = 96
FFT_LENGTH = 2 * BINS  # The consensus is circular, and long enough for any shift.
_CHANNELS = 32  # Symbols of larger alphabets share channels.
_DRIFT = 0.25  # The standard deviation of a planted symbol's position is this times sqrt(n).
_VARIETY_BINS = 2.0
# Relative to random strings. Regions above it have low complexity, and are downweighted.
_MAX_DEVIATION = 2.0
_CONSENSUS_SAMPLE_SIZE = 32
_FREE_ROUNDS, _WINDOWED_ROUNDS = 4, 2
# Log probability per standard deviation of correlation.
_FREE_SHARPNESS, _WINDOWED_SHARPNESS = 3.0, 4.0
_SHIFT_PRIOR = -((np.fft.fftfreq(FFT_LENGTH, 1 / FFT_LENGTH) / 40) ** 2).astype(np.float32)
_PERIODS = np.arange(6, BINS // 2 + 1)  # The bins that one copy may span.
_TINY = 1e-9


class CompositionConsensus(NamedTuple):
    """The consensus of the composition profiles. `match` has the shape [string, bin boundary]."""

    match: Floats  # The z-score of the consensus square with its cut at this boundary.
    variety: Floats  # [string, bin]: 1 for a random composition, and near 0 in runs of one symbol.
    repetition: float  # The correlation of the consensus's two copies.
    period: int  # Their length, in bins.


def find_consensus(instance: Instance) -> CompositionConsensus:
    profiles, variety, blur = _compute_profiles(instance)
    spectra = rfft(profiles, FFT_LENGTH)
    noise = np.abs(rfft(blur[BINS // 2], FFT_LENGTH)) ** 2 * 2 / FFT_LENGTH
    sample = spectra[:_CONSENSUS_SAMPLE_SIZE]
    aligned = np.zeros_like(sample)  # Each sampled profile, shifted to the consensus.
    aligned[0] = sample[0]
    for round_index in range(_FREE_ROUNDS):
        match = _correlate(sample, aligned.sum(axis=0) - aligned, noise)
        # The first string has nothing to match until the others have.
        first = 0 if round_index else 1
        aligned[first:] = _average_shifts(sample, _FREE_SHARPNESS * match)[first:]
    for _ in range(_WINDOWED_ROUNDS):
        signals = irfft(aligned, FFT_LENGTH)
        cut, period, repetition = _find_strongest_repeat(signals.sum(axis=0))
        window = (np.arange(FFT_LENGTH) - cut + period) % FFT_LENGTH < 2 * period
        inside = rfft(signals * window)
        match = _correlate(sample, inside.sum(axis=0) - inside, noise)
        aligned = _average_shifts(sample, _WINDOWED_SHARPNESS * match)
    others = _correlate(spectra[_CONSENSUS_SAMPLE_SIZE:], inside.sum(axis=0, keepdims=True), noise)
    shifts = (cut - np.arange(BINS + 1)) % FFT_LENGTH
    return CompositionConsensus(np.vstack([match, others])[:, shifts], variety, repetition, period)


def _compute_profiles(instance: Instance) -> tuple[Floats, Floats, Floats]:
    """Return smoothed z-scores of the counts [string, symbol, bin], the variety, and the smoothing
    matrix.
    """
    longest = max(int(instance.lengths.max()), 1)
    channels = min(max(instance.alphabet_size, 1), _CHANNELS)
    counts = np.zeros((len(instance), channels, BINS), np.float32)
    _count_by_bin(
        instance.codes, instance.starts, instance.ends, instance.alphabet_size, longest, counts
    )
    frequencies = (counts.sum(axis=(0, 2))[:, None] + 1) / (counts.sum() + channels)
    expected = counts.sum(axis=1, keepdims=True) * frequencies
    deviations = (counts - expected) / np.sqrt(frequencies * np.float32(longest / BINS))
    blur, wide = (
        _create_smoothing_matrix(_DRIFT * BINS / np.sqrt(longest)),
        _create_smoothing_matrix(_VARIETY_BINS),
    )
    random_energy = (wide[BINS // 2] ** 2).sum() * max(channels - 1, 1)
    energy = ((deviations @ wide) ** 2).sum(axis=1) / random_energy
    variety = 1 / np.maximum(energy / _MAX_DEVIATION, 1) ** 2
    return (deviations * variety[:, None]) @ blur, variety, blur


@kernel
def _count_by_bin(
    codes: Ints, starts: Ints, ends: Ints, alphabet_size: int, longest: int, out: Floats
) -> None:
    scale = BINS / longest
    for string in range(len(starts)):
        for offset in range(starts[string], ends[string]):
            if 0 <= codes[offset] < alphabet_size:
                out[string, codes[offset] % _CHANNELS, int((offset - starts[string]) * scale)] += 1


def _create_smoothing_matrix(bins: float) -> Floats:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(BINS), np.arange(BINS)) / bins) ** 2)
    weights[weights < _TINY] = 0  # Subnormal numbers would slow the products down.
    return (weights / weights[BINS // 2].sum()).astype(np.float32)


def _correlate(spectra: Floats, templates: Floats, noise: Floats) -> Floats:
    """Return [string, shift]: the cross-correlation, as a z-score against a random profile."""
    correlation = irfft((templates * spectra.conj()).sum(axis=1), FFT_LENGTH)
    std = np.sqrt((templates.real**2 + templates.imag**2).sum(axis=1) @ noise + _TINY)
    return correlation / std[:, None]


def _average_shifts(spectra: Floats, logits: Floats) -> Floats:
    """Return each profile averaged over its shifts, weighted by softmax(logits + prior)."""
    logits = logits + _SHIFT_PRIOR
    probabilities = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), np.log(_TINY)))
    probabilities = (probabilities / probabilities.sum(axis=1, keepdims=True)).astype(np.float32)
    return spectra * rfft(probabilities)[:, None]


def _find_strongest_repeat(consensus: Floats) -> tuple[int, int, float]:
    """Return the cut and the period at which the two sides agree best, and their correlation."""
    margin = BINS // 2  # The end of the circle holds the positions before the first string's start.
    unrolled = np.roll(consensus, margin, axis=1)
    products = np.pad(unrolled.T @ unrolled, ((0, 0), (0, _PERIODS[-1])))
    positions, columns = np.arange(FFT_LENGTH)[:, None], np.arange(len(_PERIODS))
    lagged = products[positions, positions + _PERIODS]
    before = np.cumsum(lagged, axis=0) - lagged
    agreement = before - before[np.maximum(positions - _PERIODS, 0), columns]
    cut, column = np.unravel_index((agreement / np.sqrt(_PERIODS)).argmax(), agreement.shape)
    period = int(_PERIODS[column])
    energy = products.diagonal()[max(cut - period, 0) : cut + period].sum() / 2
    return int(cut) - margin, period, float(agreement[cut, column] / (energy + _TINY))
