"""Of each pair, the second test finds the first one's work cached."""

import inlined
import kernels
import pytest
import torch

twice = pytest.mark.parametrize("turn", [1, 2])


def result_of(kernel):
    x = torch.ones(16, device="cuda")
    kernel[(1,)](x, 16)
    return x[0].item()


@torch.compile
def fused(x):
    y = x + 0
    inlined.compiled[(1,)](y, 16)
    return y


@twice
def test_double(turn):
    assert result_of(kernels.double) == 2


@twice
def test_tuned(turn):
    assert result_of(kernels.tuned) == 4


@twice
def test_compiled(turn):
    assert fused(torch.ones(16, device="cuda"))[0].item() == 5
