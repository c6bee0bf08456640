import numpy as np
import pytest

import dphist


@pytest.mark.parametrize("shape", [(500,), (40, 30), (6, 5, 7, 4)])
def test_ranges_are_sums_of_slices(shape):
    rng = np.random.default_rng(1)
    r = dphist.release(rng.integers(0, 50, shape), epsilon=1, workload="ranges", insecure_seed=1)
    lo, hi = np.sort(rng.integers(0, np.array(shape) + 1, (2, 300, len(shape))), axis=0)
    want = [r.counts[tuple(map(slice, a, b))].sum() for a, b in zip(lo, hi, strict=True)]
    np.testing.assert_allclose(r.range_counts(lo, hi), want, atol=1e-8)

    low, high = r.range_intervals([[1] * len(shape)], [shape])
    answer = r.query(" and ".join(f"{name} >= 1" for name in r.labels))
    assert (low[0], high[0]) == (answer.low, answer.high)


def test_one_axis_takes_flat_ends():
    r = dphist.release([5, 7, 9], epsilon=1e6, method="laplace")
    assert r.range_counts([0, 1, 2], np.array([3, 2, 2], np.uint8)).tolist() == [21, 7, 0]
    assert r.range_counts([], []).shape == (0,)


@pytest.mark.parametrize(
    ("lo", "hi", "message"),
    [
        ([0, 0], [1, 1], "shape"),
        ([[0, 0]], [[1, 1], [1, 1]], "shape"),
        (0, 1, "shape"),
        ([[0, 0]], [[1, 1.5]], "whole"),
        ([[0, -1]], [[1, 1]], "bin -1"),
        ([[0, 0]], [[3, 1]], "bin 3"),
    ],
)
def test_wrong_ranges(lo, hi, message):
    with pytest.raises(dphist.UsageError, match=message):
        dphist.release(np.ones((2, 2), int), epsilon=1).range_counts(lo, hi)
