// Hooks on the CUDA driver and the HIP runtime. A graph's kernels are noted when they are captured
// or added, since its replays pass no entry point that names them.
#pragma once

#include <link.h>

// The replacement for a function of a GPU runtime, or null.
void* gpu_hook(const char* name, void* real, struct link_map* object);
