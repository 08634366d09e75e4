"""The default network of the `letters` task."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

_KERNEL_SIZE = 7
_DILATION = 3  # The dilation grows by this factor per layer.
# The initial logit penalty per symbol of distance from the segment's centre.
_INITIAL_DISTANCE_PENALTY = 0.05
_SKIP_GAIN = 5.0  # Features are in [0, 1], and scores must reach several units.
_MASKED_LOGIT = -1e9


class LetterConvolutions(nn.Module):
    """Dilated convolutions score each symbol. A cut's logit is the score sum in a window around it.

    The window's length is the mean length of the strings' best-scoring segments, so the network
    does not depend on the instance sizes seen in training.
    """

    def __init__(self, features: int, hidden: Sequence[int], inside: int) -> None:
        super().__init__()
        self.inside = inside  # The index of the feature that is 0 in the padding.
        widths = [features, *hidden]
        self.layers = nn.ModuleList(
            nn.Conv1d(
                *pair,
                _KERNEL_SIZE,
                dilation=_DILATION**depth,
                padding=_KERNEL_SIZE // 2 * _DILATION**depth,
            )
            for depth, pair in enumerate(pairwise(widths))
        )
        self.last = nn.Conv1d(widths[-1], 1, 1)
        self.direct = nn.Linear(features, 1)  # A skip connection, which keeps segment edges sharp.
        for weights in (*self.last.parameters(), *self.direct.parameters()):
            nn.init.zeros_(weights)  # The untrained network cuts at the midpoint.
        self.margin = nn.Parameter(torch.zeros(1))  # Added to the window's radius.
        self.log_pull = nn.Parameter(torch.tensor([_INITIAL_DISTANCE_PENALTY]).log())

    def forward(self, features: Tensor, padding_mask: Tensor) -> Tensor:
        """Map [instance, string, position, feature] to logits [instance, string, position]."""
        is_string = (~padding_mask[:, :, 0]).to(features.dtype)
        features = features.flatten(0, 1)
        values, mask = features.transpose(1, 2), features[:, :, self.inside]
        for layer in self.layers:
            values = layer(values).relu() * mask[:, None]
        scores = (self.last(values)[:, 0] + _SKIP_GAIN * self.direct(features)[:, :, 0]) * mask
        positions = torch.ones_like(mask).cumsum(dim=1) - 1
        starts, ends = _compute_expected_segments(scores, mask, positions)
        spans = (ends - starts).reshape_as(is_string) * is_string
        mean_spans = spans.sum(dim=1, keepdim=True) / is_string.sum(dim=1, keepdim=True)
        radius = mean_spans.expand_as(is_string).reshape(-1, 1) / 2 + self.margin
        lengths = mask.sum(dim=1, keepdim=True)
        overhang = (radius - positions).relu() + (positions + radius - lengths).relu()
        window_sums = _interpolate_prefix_sums(
            scores, positions + radius
        ) - _interpolate_prefix_sums(scores, positions - radius)
        distances = (positions - (starts + ends) / 2).abs()
        return (window_sums - overhang - self.log_pull.exp() * distances).reshape_as(padding_mask)


def _compute_expected_segments(
    scores: Tensor, mask: Tensor, positions: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the expected start and end of a segment whose log probability is its score sum.

    The segment must contain the median of the positive scores.
    """
    positive_mass = (scores.sigmoid() * mask).cumsum(dim=1)
    is_first_half = positive_mass < positive_mass[:, -1:] / 2
    prefix_sums = scores.cumsum(dim=1)
    start_probabilities = (
        (scores - prefix_sums).masked_fill(~is_first_half, _MASKED_LOGIT).softmax(dim=1)
    )
    end_probabilities = prefix_sums.masked_fill(is_first_half | (mask == 0), _MASKED_LOGIT).softmax(
        dim=1
    )
    return (start_probabilities * positions).sum(dim=1, keepdim=True), (
        end_probabilities * positions
    ).sum(dim=1, keepdim=True) + 1


def _interpolate_prefix_sums(scores: Tensor, positions: Tensor) -> Tensor:
    """Return the sum of the scores before each fractional position."""
    last = torch.ones_like(scores).sum(dim=1, keepdim=True) - 1
    floors = positions.detach().floor().clamp(min=0).minimum(last)
    index, fraction = floors.long(), (positions - floors).clamp(0, 1)
    return scores.cumsum(dim=1).gather(1, index) - (1 - fraction) * scores.gather(1, index)
