import triton
import triton.language as tl


@triton.jit
def compiled(pointer, SIZE: tl.constexpr):
    at = pointer + tl.arange(0, SIZE)
    tl.store(at, tl.load(at) + 4)
