"""The set of models that one search uses."""

from dataclasses import dataclass, field, replace

from lcsqs.models.column_weights import ColumnWeightBaseline, ColumnWeights
from lcsqs.models.cut_guides import Guide
from lcsqs.models.selector import AlgorithmSelector


@dataclass(frozen=True)
class SearchModels:
    """The models of one search.

    Args:
        cut_guide: Predicts the cuts of a square.
        is_guide_user_selected: If so, the guide always gets a trial, or a warning says why not.
        fallback_guide: Replaces `cut_guide` where that would take too long.
        column_weights: Predicts the weights of alignment columns.
        selector: Predicts which configurations to race. Without one, all are raced.
    """

    cut_guide: Guide | None = None
    is_guide_user_selected: bool = False
    fallback_guide: Guide | None = None
    column_weights: ColumnWeights = field(default_factory=ColumnWeightBaseline)
    selector: AlgorithmSelector | None = None

    def with_model(self, model: Model | None) -> SearchModels:
        """Return a copy in which `model` replaces the model of its type."""
        match model:
            case None:
                return self
            case SearchModels():
                return model
            case ColumnWeights():
                return replace(self, column_weights=model)
            case AlgorithmSelector():
                return replace(self, selector=model)
        return replace(self, cut_guide=model, is_guide_user_selected=True, fallback_guide=None)


# Not a `type` statement, so that `isinstance` accepts it.
Model = Guide | ColumnWeights | AlgorithmSelector | SearchModels
