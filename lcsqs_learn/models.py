"""Loading of networks that were exported for a user's task, without torch."""

from dataclasses import dataclass
from typing import Any

from lcsqs.io.model_files import PathLike, load_document, resolve_model_path
from lcsqs.models.predictors import Predictor, read_model, read_predictor
from lcsqs.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class ExportedModel(Predictor):
    """A function from a task's encoding to the network's outputs."""

    network: Predictor
    format: str
    provenance: dict[str, Any]

    @property
    def brkga_options(self) -> dict[str, Any]:
        """For `run_brkga`: the training run's parameters, and the greedy rate that it chose."""
        parameters = self.provenance.get("config", {}).get("brkga", {})
        return parameters | self.provenance.get("search_settings", {})

    @property
    def parameter_count(self) -> int:
        return self.network.parameter_count

    def __call__(self, inputs: Floats) -> Floats:
        return self.network(inputs)

    def to_json(self) -> dict[str, Any]:
        return self.network.to_json()


def load_model(source: PathLike) -> ExportedModel:
    """Return the network in a JSON or ONNX file."""
    model_format = str(read_model(resolve_model_path(source, "guides")).get("format"))
    return load_document(source, "guides", {model_format: _read_exported_model}, read_model)


def _read_exported_model(document: dict[str, Any]) -> ExportedModel:
    return ExportedModel(
        read_predictor(document), document["format"], document.get("provenance", {})
    )
