"""A synchronous writer of TensorBoard events."""

import io
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

EVENT_FILES = "events.out.tfevents.*"


class EventWriter:
    """Buffers events until `flush`, so that the curves end at the last checkpoint.

    A failed write raises OSError in the caller, not in a background thread.
    """

    def __init__(self, directory: Path, suffix: str | None = None) -> None:
        self.path = directory / EVENT_FILES.replace(
            "*", suffix or f"{time.time_ns()}.{os.getpid()}"
        )
        self.pending: list[Any] = []

    def add(self, summary: Any, step: int = 0) -> None:
        self.pending.append(Event(wall_time=time.time(), step=step, summary=summary))

    def add_scalar(self, tag: str, value: float, step: int) -> None:
        self.add(Summary(value=[Summary.Value(tag=tag, simple_value=float(value))]), step)

    def add_scalars(self, values: Mapping[str, float], step: int) -> None:
        for tag, value in values.items():
            self.add_scalar(tag, value, step)

    def add_figure(self, tag: str, figure: Any, step: int = 0) -> None:
        """Add a Matplotlib figure as an image."""
        png = io.BytesIO()
        figure.savefig(png, format="png")
        width, height = map(round, figure.bbox.size)
        image = Summary.Image(height=height, width=width, encoded_image_string=png.getvalue())
        self.add(Summary(value=[Summary.Value(tag=tag, image=image)]), step)

    def flush(self) -> None:
        if not self.pending:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            header = [] if file.tell() else [Event(file_version="brain.Event:2")]
            records = RecordWriter(file)
            for event in header + self.pending:
                records.write(event.SerializeToString())
        self.pending.clear()
