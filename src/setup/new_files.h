// The files that `init` gives a project that lacks them.
#pragma once

#include "ci/platform.h"

namespace whittle::setup {

constexpr const char* kStepsFile = ".whittle/steps.yml";
constexpr std::string_view kSchemaLine = "# yaml-language-server: $schema=.whittle/schema.json\n";

std::string config_text(const Strings& pipelines, const Listing& files, bool has_pack);

// Keeps a file that is there, and says which it did.
void write_new(const std::string& root, const std::string& path, std::string_view text);

// What goes under .whittle/ for a platform, which may be null, and perhaps its own pipelines.
void write_templates(const std::string& root, const ci::Platform* platform, bool pipelines_too);

}  // namespace whittle::setup
