// The most that whittle takes of each kind of input. docs/security.md says what happens beyond.
#pragma once

#include <cstddef>
#include <cstdint>

namespace whittle::limits {

constexpr size_t kMiB = size_t{1} << 20U;

// Of the config, and of all of a pipeline's files together.
constexpr size_t kYamlBytes = 16 * kMiB;
constexpr size_t kYamlMarks = 2'000'000;  // line ends and punctuation, each of which may be a value
constexpr size_t kYamlExpansion = 64 * kMiB;
constexpr size_t kNesting = 64;
constexpr size_t kSteps = 20'000;
constexpr size_t kChainOfJobs = 256;       // in a workflow, each of which needs the next
constexpr size_t kExpressionBytes = kMiB;  // what format() makes, or fromJSON() reads
constexpr size_t kJobsOfStep = 10'000;
constexpr size_t kJobs = 100'000;
constexpr size_t kPatternBytes = 4096;
constexpr size_t kPatternNesting = 16;

constexpr size_t kTreeEntries = 2'000'000;
constexpr size_t kPathBytes = 4096;
constexpr size_t kChangedFiles = 50'000;
constexpr size_t kSourceBytes = 4 * kMiB;
constexpr size_t kSourceTokens = 500'000;
constexpr size_t kOutlinedBytes = 64 * kMiB;  // of one revision
constexpr size_t kDockerfileBytes = kMiB;
constexpr size_t kImages = 2000;

constexpr size_t kIndexBytes = kMiB;
constexpr size_t kPackedEvidence = 256 * kMiB;
constexpr size_t kUnpackedEvidence = 512 * kMiB;
constexpr size_t kEvidenceItems = 8'000'000;
constexpr size_t kJsonBytes = 512 * kMiB;

// See base/budget.h.
constexpr uint64_t kWork = 8'000'000'000;

}  // namespace whittle::limits
