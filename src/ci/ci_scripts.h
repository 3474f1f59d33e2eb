// What a platform runs around every job, where no recorder sees it.
#pragma once

#include "config/config.h"
#include "pipeline/pipeline.h"
#include "pipeline/script_reach.h"
#include "select/inputs.h"

namespace whittle::ci {

struct CiScripts {
  const Tree& before;
  const Tree& after;
  const pipeline::Pipeline& pipeline;
  const std::vector<Change>& changes;
  const config::Config& config;

  // A platform adds the changed files that are its own, and the scripts that it runs.
  std::map<std::string, select::CiScriptUse> uses{};
  pipeline::ScriptReach scripts{after, true};
};

// Asks every platform. Returns the changed files that any of them uses.
std::map<std::string, select::CiScriptUse> ci_uses(CiScripts ci_scripts);

// A script of the CI's own; "" if there is none. Throws UntrustedDiff.
std::string ci_script_text(const Tree& tree, const std::string& path);

}  // namespace whittle::ci
