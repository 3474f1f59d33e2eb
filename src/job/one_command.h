// One command as a project of its own, for `test` and `try`, which need no config and no CI.
#pragma once

#include "evidence/evidence.h"
#include "plan/plan.h"

namespace whittle::job {

class OneCommand {
 public:
  // Writes the config and the pipeline into `folder`. `commit` has the files that will run.
  // `ignore` adds to the user's patterns.
  OneCommand(const git::Checkout& checkout, std::string folder, std::string commit,
             const Strings& ignore = {});

  const git::Checkout& checkout;
  const std::string folder;  // with a slash at its end
  const std::string commit;
  const plan::ProjectOptions project;

  void drop_recordings() const;
  void drop_evidence() const;
  // The words that go before `--`.
  Strings recorder() const;
  // Gives the kind and the last part of each of the new recordings' records.
  void for_each_record(const std::function<void(char, std::string_view)>& visit) const;
  // The paths in the new recordings' records of one kind.
  std::set<std::string> recorded(char kind) const;
  // Makes evidence of the new recordings.
  void collect(const Strings& maps = {}) const;
  // The newest. Throws Error.
  evidence::Evidence evidence() const;

 private:
  std::string recordings() const { return folder + "recordings"; }
  std::string store() const { return folder + "evidence"; }

  Strings checkers_;
};

}  // namespace whittle::job
