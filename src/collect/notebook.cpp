#include "collect/notebook.h"

#include <utility>

#include "recorder/format.h"

namespace whittle::collect {

using evidence::Fact;

Notebook::Notebook(const RecordingFile& file, evidence::Draft& draft, size_t recording,
                   SuiteTally& suite)
    : file_(file), draft_(draft), recording_(recording) {
  suite.add(file);
  if (file.tests) suite.hand_on(audience_.emplace(file, suite).handing_on());
}

void Notebook::for_each(
    const std::function<void(char, std::string_view, std::string_view)>& visit) {
  record_ = 0;
  file_.for_each([&](char kind, std::string_view first, std::string_view text) {
    if (kind == kRecordField) return;
    present_.reset();
    visit(kind, first, text);
    ++record_;
  });
}

void Notebook::for_everybody(const std::function<void()>& work) {
  auto own = std::exchange(present_, Audience::Of{.tests = {}, .everybody = true});
  work();
  present_ = std::move(own);
}

const Audience::Of& Notebook::present() {
  return present_ ? *present_ : present_.emplace(audience_->of(record_));
}

void Notebook::add(Fact fact, std::string_view subject, std::string_view name) {
  draft_.facts.at(fact, subject, name).set(recording_);
  add_to_tests(fact, subject, name);
}

void Notebook::add_to_tests(Fact fact, std::string_view subject, std::string_view name) {
  if (!audience_) return;
  const auto& [tests, everybody] = present();
  draft_.test_facts.add(recording_, fact, subject, name, everybody ? audience_->all() : tests);
}

void Notebook::add_if_repeated(Fact fact, std::string_view subject, std::string_view name) {
  if (!audience_ || !present().everybody) return;
  draft_.facts.at(fact, subject, name).set(recording_);
  draft_.test_facts.add(recording_, fact, subject, name, present().tests);
}

}  // namespace whittle::collect
