"""The second test replays the graph that the first one captured."""

import kernels
import pytest
import torch

graphs = {}


def graph():
    if not graphs:
        x, made = torch.ones(16, device="cuda"), torch.cuda.CUDAGraph()
        kernels.captured[(1,)](x, 16)
        with torch.cuda.graph(made):
            kernels.captured[(1,)](x, 16)
        graphs.update(x=x, made=made)
    return graphs["x"].fill_(1), graphs["made"]


@pytest.mark.parametrize("turn", [1, 2])
def test_graph(turn):
    x, made = graph()
    made.replay()
    assert x[0].item() == 6
