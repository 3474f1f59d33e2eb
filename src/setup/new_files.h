// The files that `init` gives a project that lacks them.
#pragma once

#include "ci/platform.h"
#include "git/checkout.h"

namespace whittle::setup {

constexpr const char* kStepsFile = ".whittle/steps.yml";
constexpr std::string_view kSchemaLine = "# yaml-language-server: $schema=.whittle/schema.json\n";

std::string config_text(const Strings& pipelines, const Listing& files, bool has_pack);

// Keeps a file that is there, and says which it did.
void write_new(const std::string& root, const std::string& path, std::string_view text);

// What goes under .whittle/ for a platform, which may be null, and perhaps its own pipelines.
void write_templates(const std::string& root, const ci::Platform* platform, bool pipelines_too);

// Says which of whittle's files `git add` would pass over, so that CI would never see them.
void warn_of_ignored(const git::Checkout& checkout);

}  // namespace whittle::setup
