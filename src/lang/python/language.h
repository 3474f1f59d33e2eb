#pragma once

#include "lang/language.h"

namespace whittle::lang::python {

// Python, with its Triton kernels.
extern const Language kLanguage;

}  // namespace whittle::lang::python
