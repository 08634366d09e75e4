"""How often the shuffle test flags sets with and without a repeat, at p ≤ 0.05.

Parts: local, longest.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from common import REPORT_SEED, create_parser, print_table

import lcsqs
from lcsqs.runtime.text import from_code_points

SHUFFLES, LEVEL = 19, 0.05
rng = np.random.default_rng(REPORT_SEED)


def sample_string(size: int, weights: Any) -> str:
    weights = np.array(weights, float)
    return from_code_points(ord("a") + rng.choice(len(weights), size, p=weights / weights.sum()))


def sample_five_regions(size: int, alphabet_size: int) -> str:
    """Return five regions, each with its own composition."""
    return "".join(
        sample_string(size // 5, rng.dirichlet(np.full(alphabet_size, 2.0))) for _ in range(5)
    )


def generate_homologs(ancestor: str, rate: float, count: int = 8) -> list[str]:
    """Resample the fraction `rate` of each copy's symbols. One mutation in ten is an indel."""
    residues, strings = list(ancestor), []
    for _ in range(count):
        string = residues.copy()
        for at in np.flatnonzero(rng.random(len(residues)) < rate):
            size = rng.choice([1, 0, 2], p=[0.9, 0.05, 0.05])
            string[at] = "".join(residues[i] for i in rng.integers(len(residues), size=size))
        strings.append("".join(string))
    return strings


def insert_duplication(string: str, size: int, rate: float) -> str:
    """Overwrite the segment after the midpoint with a mutated copy of the one before it."""
    end = len(string) // 2
    return (
        string[:end]
        + generate_homologs(string[end - size : end], rate, 1)[0]
        + string[end + size :]
    )


def sample_dna(size: int = 300) -> str:
    return sample_string(size, [1, 1, 1, 1])


def sample_protein() -> str:
    return sample_string(300, rng.dirichlet(np.full(20, 4.0)))


def generate_family(alphabet_size: int) -> list[str]:
    return lcsqs.generate("evolved", 300, 8, alphabet_size, seed=rng).strings


LOCAL_KINDS: dict[str, Callable[[], list[str]]] = {
    "one DNA string": lambda: [sample_dna(1000)],
    "one DNA string, 85% A and T": lambda: [sample_string(1000, [17, 3, 3, 17])],
    "one DNA string, five regions of different composition": lambda: [sample_five_regions(1000, 4)],
    "one protein": lambda: [sample_protein()],
    "one protein, one letter a third of it": lambda: [sample_string(300, [9.5, *[1] * 19])],
    "one protein, five regions of different composition": lambda: [sample_five_regions(300, 20)],
    "8 related DNA strings": lambda: generate_family(4),
    "8 related DNA strings, 85% A and T": lambda: generate_homologs(
        sample_string(300, [17, 3, 3, 17]), 0.2
    ),
    "8 related proteins": lambda: generate_family(20),
    "8 unrelated DNA strings": lambda: [sample_dna() for _ in range(8)],
    "repeat: 40 bases, a fifth resampled": lambda: [insert_duplication(sample_dna(1000), 40, 0.2)],
    "repeat: 60 residues, 60% resampled": lambda: [insert_duplication(sample_protein(), 60, 0.6)],
    "repeat: the same in 8 homologs": lambda: generate_homologs(
        insert_duplication(sample_protein(), 60, 0.6), 0.3
    ),
}
LONGEST_KINDS: dict[str, Callable[[], list[str]]] = {
    "one DNA string, 85% A and T": lambda: [sample_string(300, [17, 3, 3, 17])],
    "8 unrelated DNA strings": lambda: [sample_dna() for _ in range(8)],
    "8 related DNA strings": lambda: generate_family(4),
    "8 related DNA strings, 85% A and T": lambda: generate_homologs(
        sample_string(300, [17, 3, 3, 17]), 0.2
    ),
    "repeat: a planted half of 75": lambda: lcsqs.generate("scattered", 300, 8, 4, 75, rng).strings,
    "repeat: 8 homologs, 2 × 60 bases": lambda: generate_homologs(
        insert_duplication(sample_dna(), 60, 0), 0.15
    ),
    "repeat: 8 homologs, 2 × 150 bases": lambda: generate_homologs(
        insert_duplication(sample_dna(), 150, 0), 0.15
    ),
}


def print_flag_rates(kinds: dict[str, Callable[[], list[str]]], sets: int, **options: Any) -> None:
    rows = []
    for name, generate_strings in kinds.items():
        values = []
        for seed in range(sets):
            strings = generate_strings()
            options.update(seed=seed, workers=1)
            length = lcsqs.solve(strings, **options).length
            values.append(lcsqs.shuffle_test(strings, length, SHUFFLES, **options).p_value)
        flagged = sum(p <= LEVEL for p in values)
        rows.append([name, f"{flagged} of {sets}", f"{np.median(values):.2f}"])
    print_table(["Strings", "Flagged", "Median p"], rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("parts", nargs="+", choices=["local", "longest"])
    parts = parser.parse_args().parts
    if "local" in parts:
        print_flag_rates(LOCAL_KINDS, 200, local=True)
        print_flag_rates(
            {"8 related proteins, support 5": lambda: generate_family(20)},
            200,
            local=True,
            support=5,
        )
    if "longest" in parts:
        print_flag_rates(LONGEST_KINDS, 50, work_limit=0.01)


if __name__ == "__main__":
    main()
