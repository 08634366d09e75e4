"""Training with one worker and with two: the seconds that training takes, and the weights."""

import tempfile
from pathlib import Path

from common import REPORT_SEED, create_parser, print_table

import lcsqs_learn

EPOCHS = {"rkga": 40, "cma": 110}


def main(directory: Path) -> None:
    create_parser(__doc__).parse_args()
    rows = []
    for preset, epochs in EPOCHS.items():
        flags = f"--seed={REPORT_SEED}", f"--stopping.epochs={epochs}", "--test_count=2"
        one, two = (
            lcsqs_learn.train(
                lcsqs_learn.load_config(preset, *flags, f"--workers={n}"),
                directory / f"{preset}{n}",
            )
            for n in (1, 2)
        )
        same = (one.network.get_flat_weights() == two.network.get_flat_weights()).all()
        times = f"{one.seconds:.1f}", f"{two.seconds:.1f}", f"{one.seconds / two.seconds:.2f}×"
        rows.append([preset, *times, "yes" if same else "no"])
    print_table(["Preset", "One worker, s", "Two, s", "Ratio", "Same weights"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
