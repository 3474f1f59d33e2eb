#pragma once

#include "evidence/store.h"

namespace whittle::evidence {

std::unique_ptr<Store> directory_store(std::string folder);

}  // namespace whittle::evidence
