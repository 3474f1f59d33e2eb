// Only the GPU's passes of the compiler read this file.
#pragma once

#define FAST_EXP(x) __expf(x)
