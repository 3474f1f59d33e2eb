#pragma once

#include <functional>

#include "select/proof.h"

namespace whittle::select {

// That a step need not run. Only the Ledger makes one.
class Skip {
 public:
  const bool by_recording;  // one of its proofs needs the step's recording
  const bool overrules;     // the step's definition alone would run it

 private:
  friend class Ledger;
  Skip(bool recording, bool overruling) : by_recording(recording), overrules(overruling) {}
};

// The proofs and the reasons to run that each step has gathered, for one span.
class Ledger {
 public:
  struct Account {
    size_t proven = 0;  // the changed paths, from the first on, that have a proof
    bool by_recording = false;
    bool overrules = false;
    std::vector<Reason> reasons;  // the first few
    size_t more_reasons = 0;
    size_t narrowed = 0;              // like `proven`, with the paths that touch only some tests
    std::optional<Reason> all_tests;  // the first that does not say which tests it reaches
  };
  struct TouchedTests {
    Bitmap tests;  // as the evidence numbers them
    Reason reason;
  };

  Ledger(size_t steps, size_t paths) : accounts_(steps), paths_(paths) {}

  // A step's proofs must come in the order of the paths.
  void add(const Proof& proof);

  void narrow(const Pairing& pairing, Tie tie);

  // `detail` is called only for the first few reasons of a step.
  template <class Detail>
  void run(size_t step, Code code, const std::string& path, const Detail& detail,
           std::string_view widening = "") {
    if (!accounts_[step].all_tests) accounts_[step].all_tests = {code, path, detail(), widening};
    start(step, code, path, detail, widening);
  }
  // The same for a reason that runs only the tests of `touched_tests`, which may be none.
  template <class Detail>
  void start(size_t step, Code code, const std::string& path, const Detail& detail,
             std::string_view widening = "") {
    constexpr size_t kReasonsKept = 8;
    Account& account = accounts_[step];
    if (account.reasons.size() < kReasonsKept) {
      account.reasons.push_back({code, path, detail(), widening});
    } else {
      ++account.more_reasons;
    }
  }
  void run_all(const Reason& reason);
  // Runs `steps` for one cause that the report should lead with.
  void sweep(const Bitmap& steps, Code code, const std::string& path, const std::string& cause);

  // Takes what `other`, of the same span, has for `steps` in place of its own.
  void adopt(Ledger other, const Bitmap& steps,
             const std::function<Bitmap(const Bitmap&)>& tests_of);

  // None unless the step has a proof for every changed path, and no reason to run.
  std::optional<Skip> skip(size_t step) const;
  // Never empty, for a step with no skip.
  std::vector<Reason> reasons(size_t step) const;
  // Why every test of the step must run; none if the touched ones will do.
  std::optional<Reason> all_tests(size_t step) const;
  const Account& account(size_t step) const { return accounts_[step]; }

  std::vector<Reason> causes;
  bool everything = false;
  Bitmap sighted;  // the steps that a recording runs
  std::vector<UntestedKernel> untested;
  std::vector<TouchedTests> touched_tests;

 private:
  std::vector<Account> accounts_;
  size_t paths_;
};

}  // namespace whittle::select
