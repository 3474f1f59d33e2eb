import triton
import triton.language as tl


@triton.jit
def helper(x):
    return x * 2


@triton.jit
def double(pointer, SIZE: tl.constexpr):
    at = pointer + tl.arange(0, SIZE)
    tl.store(at, helper(tl.load(at)))


def prune(configs, named, **more):
    return configs[:2]


@triton.autotune(
    [triton.Config({}, num_warps=n) for n in (1, 2, 4)],
    key=["SIZE"],
    prune_configs_by={"early_config_prune": prune},
    restore_value=["pointer"],
)
@triton.jit
def tuned(pointer, SIZE: tl.constexpr):
    at = pointer + tl.arange(0, SIZE)
    tl.store(at, tl.load(at) + 3)


@triton.jit
def captured(pointer, SIZE: tl.constexpr):
    at = pointer + tl.arange(0, SIZE)
    tl.store(at, tl.load(at) + 5)
