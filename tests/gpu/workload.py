"""A little of all that PyTorch launches. With an argument, prints what torch.profiler sees."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def double_kernel(pointer, SIZE: tl.constexpr):
    offsets = tl.arange(0, SIZE)
    tl.store(pointer + offsets, tl.load(pointer + offsets) * 2)


def in_worker(_):
    torch.rand(999, device="cuda").cumsum(0).erfinv().sum().item()


def work():
    torch.manual_seed(0)
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        x = torch.randn(512, 512, device="cuda", dtype=dtype)
        (x @ x).softmax(-1).sort()
    torch.nn.functional.conv2d(torch.randn(4, 16, 32, 32).cuda(), torch.randn(8, 16, 3, 3).cuda())
    q = torch.randn(2, 4, 128, 64, device="cuda", dtype=torch.float16)
    torch.nn.functional.scaled_dot_product_attention(q, q, q)
    x = torch.randn(128, 128, device="cuda")
    torch.fft.fft(x)
    torch.linalg.lu_factor(x)
    double_kernel[(1,)](x, 128)
    torch.compile(lambda v: v.sin() + v.cos())(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.tanh()
    graph.replay()
    torch.cuda.synchronize()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            work()
        events = [e for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
        print("\n".join(sorted({event.name for event in events})))
    else:
        work()
        torch.multiprocessing.spawn(in_worker, nprocs=2)
