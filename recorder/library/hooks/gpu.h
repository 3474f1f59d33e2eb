// Hooks on the CUDA driver and the HIP runtime. A launch names its kernel only by a handle, and a
// job may launch millions of times.
//
// So cuModuleGetFunction(&f, module, "gemm") leaves "f is gemm" in a table. The first
// cuLaunchKernel(f) logs "gemm", and later ones only find that they are known. A handle may be
// reused once a module is unloaded, so an unload starts a new epoch, in which each is logged again.
//
// A graph's kernels are noted when they are captured or added, since its replays pass no entry
// point that names them.
#pragma once

#include <link.h>

// The replacement for a function of a GPU runtime, or null.
void* gpu_hook(const char* name, void* real, struct link_map* object);
