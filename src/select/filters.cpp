#include "select/filters.h"

#include <fmt/core.h>

#include <algorithm>

#include "select/rules.h"

namespace whittle::select {
namespace {

using pipeline::Step;

std::optional<Reason> filter(const Inputs& in, const Step& step) {
  if (step.disabled) return Reason{Code::SkippedInPipeline, "", "the pipeline skips it"};
  if (!step.dropped.empty()) return Reason{Code::UnfitTarget, "", step.dropped};
  if (step.options.optional && !in.request.optional &&
      !(step.options.wanted_on_main && in.request.on_main))
    return Reason{Code::Optional, "", "it is optional"};
  if (step.options.level > in.request.level)
    return Reason{Code::HigherLevel, "",
                  fmt::format("it runs from test level {}", step.options.level)};
  return std::nullopt;
}

Warnings losses(const Inputs& in) {
  constexpr size_t kNamed = 10;
  Strings keys;
  for (const Step& was : in.before->steps) {
    const Step* is = in.pipeline.find(was.key);
    if (!filter(in, was) && (is == nullptr || is->disabled ||
                             !std::ranges::includes(was.work.conditions, is->work.conditions)))
      keys.push_back(was.key);
  }
  if (keys.empty()) return {};
  const std::string count = counted(keys.size(), "step");
  if (keys.size() > kNamed) keys[kNamed] = "...";
  keys.resize(std::min(keys.size(), kNamed + 1));
  return {
      fmt::format("the change removes, renames or may switch off {}: {}", count, join(keys, ", "))};
}

}  // namespace

Filters filters_of(const Inputs& inputs) {
  Filters filters;
  std::set<std::string_view> ran_before;
  if (inputs.before) {
    filters.warnings = losses(inputs);
    for (const Step& was : inputs.before->steps) {
      if (!filter(inputs, was)) ran_before.insert(was.key);
    }
  }
  for (const Step& step : inputs.pipeline.steps) {
    const size_t index = filters.reasons.size();
    std::optional<Reason>& reason = filters.reasons.emplace_back(filter(inputs, step));
    if (applies(Rule::NewFilter, reason && !step.disabled && ran_before.contains(step.key))) {
      reason.reset();
      filters.overruled.set(index);
    }
    if (!reason) {
      filters.eligible.set(index);
    } else if (step.disabled || !step.dropped.empty()) {
      filters.barred.set(index);
    }
  }
  return filters;
}

}  // namespace whittle::select
