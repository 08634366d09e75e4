"""Loading of models by name or from a file, and the default set of models."""

import functools
from collections.abc import Callable
from typing import Any

from lcsqs.io.model_files import PathLike, load_document
from lcsqs.models.column_weights import ColumnWeightModel
from lcsqs.models.cut_guides import GREEDY_DESIGNS, GreedyGuide
from lcsqs.models.cut_models import (
    CutModel,
    PositionModel,
    create_composition_baseline,
    create_similarity_baseline,
)
from lcsqs.models.predictors import read_model
from lcsqs.models.search_models import Model, SearchModels
from lcsqs.models.selector import SelectorModel
from lcsqs.models.symbol_model import SymbolModel
from lcsqs.runtime.errors import require

type GuideLike = Model | PathLike

_POSITION_BASELINES = {
    "similarity": create_similarity_baseline,
    "profiles": create_composition_baseline,
}
BASELINE_NAMES = (*GREEDY_DESIGNS, *_POSITION_BASELINES)
READERS: dict[str, Callable[[dict[str, Any]], Model]] = {
    CutModel.FORMAT: CutModel.from_json,
    PositionModel.FORMAT: PositionModel.from_json,
    SymbolModel.FORMAT: SymbolModel.from_json,
    ColumnWeightModel.FORMAT: ColumnWeightModel.from_json,
    SelectorModel.FORMAT: SelectorModel.from_json,
}


def load_guide(guide: GuideLike) -> Any:
    """Return the model of this name or file: a cut guide, column weights or a selector."""
    if isinstance(guide, Model):
        return guide
    if guide in GREEDY_DESIGNS:
        return GreedyGuide(str(guide))
    if guide in _POSITION_BASELINES:
        return _POSITION_BASELINES[str(guide)]()
    return load_document(guide, "guides", READERS, read_model)


@functools.cache
def load_default_models() -> SearchModels:
    return SearchModels(
        cut_guide=load_guide("positions"),
        fallback_guide=load_guide("profiles"),
        selector=load_guide("planner"),
    )


def load_baseline_models() -> SearchModels:
    """Return the models of `--guide none`, none of which is trained."""
    return SearchModels(cut_guide=load_guide("profiles"))


def load_search_models(guide: GuideLike | None, method: str = "auto") -> SearchModels:
    """Return the models of `method`, in which `guide` replaces the default one of its type."""
    if guide == "none":
        return load_baseline_models() if method == "auto" else SearchModels()
    model = None if guide is None else load_guide(guide)
    if method == "auto":
        return load_default_models().with_model(model)
    models = SearchModels().with_model(model)
    require(
        model is None or models.cut_guide,
        f"method {method} takes only a guide that predicts cuts; this one is for method auto",
    )
    return models
