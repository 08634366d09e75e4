import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcsqs.beam import batch
from lcsqs.runtime.budget import Budget
from lcsqs.square.decoder import decode_cuts, split_at_cuts
from lcsqs.strings.instance import Instance


@pytest.mark.parametrize("work_per_call", [1, 1e-5, 0])
@given(
    st.sampled_from(["ab", "abcdefg"]).flatmap(
        lambda symbols: st.lists(st.text(symbols, max_size=60), min_size=1, max_size=5)
    ),
    st.integers(1, 9),
)
def test_batch_matches_individual_searches(work_per_call, strings, width):
    instance = Instance(strings)
    cuts = np.random.default_rng(width).integers(instance.lengths + 1, size=(7, len(strings)))
    starts, ends = map(np.array, zip(*(split_at_cuts(instance, row) for row in cuts)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch, "_WORK_PER_CALL", work_per_call)
        lengths = batch.compute_beam_lengths(instance, starts, ends, width)
    assert lengths.tolist() == [
        len(decode_cuts(instance, row, width, "ub1", Budget())) for row in cuts
    ]
