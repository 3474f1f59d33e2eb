#pragma once

#include "lang/language.h"

namespace whittle::lang::cpp {

// C, C++, CUDA and HIP, and any other file that a map says is compiled.
extern const Language kLanguage;

}  // namespace whittle::lang::cpp
