#include "review/outcomes.h"

#include <fmt/core.h>

#include "base/error.h"
#include "report/json.h"

namespace whittle::review {
namespace {

using Outcome = Results::Outcome;

Outcome outcome_of(const std::string& word) {
  const auto among = [&](std::string_view words) {
    return has(split(words, " "), lower(trim(word)));
  };
  if (among("passed success")) return Outcome::Passed;
  if (among("failed failure hard_failed soft_failed timed_out timing_out errored"))
    return Outcome::Failed;
  if (among("skipped broken not_run")) return Outcome::NotRun;
  if (trim(word).empty() || among("accepted action_required assigned blocked blocked_failed "
                                  "canceled canceling cancelled expired neutral "
                                  "limited limiting pending platform_limited platform_limiting "
                                  "reserved running scheduled stale startup_failure "
                                  "unblocked unblocked_failed unknown waiting waiting_failed"))
    return Outcome::Unfinished;
  throw Error("unknown outcome '" + word + "'; use passed, failed or skipped");
}

std::string text_of(const Json& object, const char* key) {
  return object.contains(key) && object.at(key).is_string() ? object.at(key).get<std::string>()
                                                            : "";
}

// GitHub names a job "caller / key (2/4)", and a key may have parentheses of its own.
Strings keys_of_job(std::string name) {
  const std::string whole = name;
  if (const size_t slash = name.rfind(" / "); slash != std::string::npos) name.erase(0, slash + 3);
  return {whole, name, name.ends_with(')') ? name.substr(0, name.rfind(" (")) : name};
}

// Returns false if nothing says which of the step's tests failed.
bool score_tests(const std::string& key, const std::string& left_out, const Results& results,
                 Score& score) {
  constexpr size_t kDigits = 16;
  const auto failed = results.failed_tests.find(key);
  if (failed == results.failed_tests.end()) return false;
  for (size_t at = 0; at < left_out.size(); at += kDigits) {
    const auto test = failed->second.find(left_out.substr(at, kDigits));
    if (test == failed->second.end()) continue;
    const std::string name = key + ": " + test->second;
    (results.failed_on_base.contains(name) ? score.failed_on_base : score.missed_tests)
        .push_back(name);
    score.reasons[name] = "nothing that it reached had changed";
  }
  return true;
}

}  // namespace

void Results::add(const std::string& key, const std::string& word) {
  Outcome& known = outcomes_[key];
  known = std::max(known, outcome_of(word));
}

void Results::add(const Json& document) {
  if (!document.is_object()) throw Error("the results must be a JSON object");
  if (!document.contains("jobs") || !document.at("jobs").is_array()) {
    for (const auto& [key, value] : document.items())
      add(key, value.is_string() ? value.get<std::string>() : text_of(value, "result"));
    return;
  }
  for (const Json& job : document.at("jobs")) {
    if (job.contains("conclusion")) {
      // GitHub counts it as a pass, and Buildkite as no outcome.
      const std::string conclusion = replace_all(text_of(job, "conclusion"), "neutral", "success");
      for (const std::string& key : keys_of_job(text_of(job, "name"))) add(key, conclusion);
    } else if (!job.contains("retried") || job.at("retried") != true) {
      add(text_of(job, "step_key").empty() ? text_of(job, "name") : text_of(job, "step_key"),
          text_of(job, "state"));
    }
  }
}

std::optional<Outcome> Results::of(const std::string& key) const {
  const auto found = outcomes_.find(key);
  return found == outcomes_.end() || key.empty() ? std::nullopt : std::optional(found->second);
}

Score score_decision(const Json& decision, const Results& results) {
  Score score;
  score.flaky = results.flaky;
  for (const std::string& name : score.flaky) score.reasons[name] = "it passed on a retry";
  std::string skipped_job;
  for (const Json* entry : report::entries_of(decision)) {
    const Json& step = *entry;
    const auto key = step.at("key").get<std::string>();
    const std::string job = step.value("job", key);
    // A job that is skipped answers for its legs, and in one that runs each leg answers for itself.
    if (step.contains("legs")) skipped_job = step.at("run") ? "" : key;
    if (step.contains("legs") ? skipped_job.empty() : job == skipped_job) continue;
    const bool run = step.at("run").get<bool>();
    std::optional<Outcome> outcome = results.of(key);
    if (!outcome) outcome = results.of(step.value("label", ""));
    // A batch's failure may be any member's.
    if (!outcome && results.of(job) == Outcome::Passed && !step.value("soft_fail", false))
      outcome = Outcome::Passed;
    score.reasons[key] = step.at("reasons").at(0).at("detail").get<std::string>();
    const bool ran = step.at("baseline").get<bool>();
    const Json tests = run && ran ? step.value("tests", Json::object()) : Json::object();
    const std::string left_out = tests.value("leave_out", "");
    if (((!run && ran) || !left_out.empty()) && !has(score.wanted, job))
      score.wanted.push_back(job);
    if (!left_out.empty())
      score.seconds_saved += tests.value("seconds", 0) - tests.value("selected_seconds", 0);
    if (!left_out.empty() && !score_tests(key, left_out, results, score) &&
        outcome != Outcome::Passed) {
      score.unknown.push_back(key);
    } else if (outcome == Outcome::Failed) {
      (run                                    ? score.caught
       : results.failed_on_base.contains(key) ? score.failed_on_base
                                              : score.missed)
          .push_back(key);
    } else if (!run && ran) {
      (outcome == Outcome::Passed ? score.passed : score.unknown).push_back(key);
    }
    if (!run && ran) score.seconds_saved += step.value("seconds", 0);
  }
  return score;
}

report::Summary summarise(const Score& score) {
  report::Summary summary;
  summary.headline =
      !score.missed.empty()         ? fmt::format("whittle would have skipped {} that failed",
                                                  counted(score.missed.size(), "step"))
      : !score.missed_tests.empty() ? fmt::format("whittle would have left out {} that failed",
                                                  counted(score.missed_tests.size(), "test"))
      : !score.unknown.empty()
          ? fmt::format("No miss is known, but {} that whittle would have skipped gave no result",
                        counted(score.unknown.size(), "step"))
          : fmt::format("No miss: whittle would have skipped {}, and none failed",
                        counted(score.passed.size(), "step"));
  if (score.missed.empty() && score.missed_tests.empty() && !score.failed_on_base.empty())
    summary.headline =
        "No miss: of what whittle would have skipped, only what fails on the base failed";
  if (score.seconds_saved > 0)
    summary.why.push_back("the work that it would have skipped takes " +
                          report::about(score.seconds_saved * 1000));
  if (!score.missed.empty() || !score.missed_tests.empty())
    summary.why.emplace_back(
        "if a step failed because of this change, and not by chance, give it a `watch` and report "
        "the case");
  const auto add = [&](const char* title, const Strings& keys, bool important) {
    if (keys.empty()) return;
    report::Summary::List& list =
        summary.lists.emplace_back(report::Summary::List{title, {}, important});
    for (const std::string& key : keys) list.rows.push_back({key, score.reasons.at(key)});
  };
  add("Failed, and would have been skipped", score.missed, true);
  add("Failed, and would have been left out", score.missed_tests, true);
  add("Failed, as on the base", score.failed_on_base, true);
  add("Flaky", score.flaky, true);
  add("No result of their own", score.unknown, false);
  add("Failed, and would have run", score.caught, false);
  add("Passed, and would have been skipped", score.passed, false);
  return summary;
}

OrderedJson to_json(const Score& score) {
  return {{"version", 1},
          {"missed", score.missed},
          {"unknown", score.unknown},
          {"passed", score.passed},
          {"caught", score.caught},
          {"seconds_saved", score.seconds_saved},
          {"missed_tests", score.missed_tests},
          {"flaky", score.flaky},
          {"failed_on_base", score.failed_on_base}};
}

}  // namespace whittle::review
