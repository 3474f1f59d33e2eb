#pragma once

#include "git/checkout.h"
#include "setup/init.h"

namespace whittle::setup {

// The project's own CI files that `init --workflow` could take.
Strings adoptable(const Tree& disk);

// Writes nothing unless every edit can be made. Returns the exit status. Throws InputError.
int adopt_workflows(const InitOptions& options, const git::Checkout& checkout,
                    const Listing& files);

}  // namespace whittle::setup
