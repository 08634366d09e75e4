"""Small training settings, and real processes."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lcsqs

ROOT = Path(__file__).parent.parent
LCSQS = [sys.executable, "-m", "lcsqs"]
SMALL = [
    *(
        f"--{part}.{key}"
        for part in ("training", "validation")
        for key in ("n=100", "m=6", "count=6")
    ),
    "--fitness.beam_width=5",
    "--validator.evaluations=3",
    "--tester.beam_width=5",
    "--stopping.epochs=6",
    "--workers=1",
]


def start_command(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*LCSQS, *map(str, arguments)], **pipes, **options)


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out waiting for the condition"
        time.sleep(0.01)
    return value


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def read_model_content(path):
    document = json.loads(Path(path).read_text())
    return {key: value for key, value in document.items() if key != "provenance"}


def read_events(directory):
    return EventAccumulator(str(directory)).Reload()


def load_pretrained_network(network_type, name):
    model = lcsqs.load_guide(name)
    network = network_type(features=model.features)
    network.load_numpy_model(model.network)
    return network
