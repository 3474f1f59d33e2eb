#include "select/ledger.h"

#include <fmt/core.h>

namespace whittle::select {

void Ledger::add(const Proof& proof) {
  Account& account = accounts_[proof.step];
  if (account.proven == proof.path) ++account.proven;
  account.by_recording = account.by_recording || proof.ground == Proof::Ground::Untouched;
  account.overrules = account.overrules || proof.overrules;
}

void Ledger::narrow(const Pairing& pairing, Tie tie) {
  Account& account = accounts_[pairing.step];
  if (account.narrowed == pairing.path && Proof::narrows(pairing, tie)) ++account.narrowed;
}

std::optional<Reason> Ledger::all_tests(size_t step) const {
  const Account& account = accounts_[step];
  if (account.all_tests || account.narrowed == paths_) return account.all_tests;
  return Reason{Code::Unproven, "", "nothing shows which of its tests the change reaches"};
}

void Ledger::run_all(const Reason& reason) {
  everything = true;
  causes.push_back(reason);
  for (size_t step = 0; step < accounts_.size(); ++step)
    run(step, reason.code, reason.path, [&] { return reason.detail; });
}

void Ledger::sweep(const Bitmap& steps, Code code, const std::string& path,
                   const std::string& cause) {
  const size_t count = steps.count();
  if (count == accounts_.size()) {
    run_all({code, path, cause + "; running everything"});
  } else if (count > 0) {
    causes.push_back(
        {code, path,
         fmt::format("{}; running the {} that may use it", cause, counted(count, "step"))});
    for (const size_t step : steps.members()) run(step, code, path, [&] { return cause; });
  }
}

void Ledger::adopt(Ledger other, const Bitmap& steps,
                   const std::function<Bitmap(const Bitmap&)>& tests_of) {
  for (const size_t step : steps.members()) accounts_[step] = std::move(other.accounts_[step]);
  sighted = sighted - steps;
  sighted |= other.sighted & steps;
  const Bitmap tests = tests_of(steps);
  for (TouchedTests& touched : touched_tests) touched.tests = touched.tests - tests;
  for (TouchedTests& touched : other.touched_tests)
    touched_tests.push_back({touched.tests & tests, std::move(touched.reason)});
  everything = everything && other.everything;
  causes = std::move(other.causes);
}

std::optional<Skip> Ledger::skip(size_t step) const {
  const Account& account = accounts_[step];
  if (account.proven != paths_ || !account.reasons.empty()) return std::nullopt;
  return Skip(account.by_recording, account.overrules);
}

std::vector<Reason> Ledger::reasons(size_t step) const {
  if (!accounts_[step].reasons.empty()) return accounts_[step].reasons;
  return {{Code::Unproven, "", "nothing shows that the change leaves it alone"}};
}

}  // namespace whittle::select
