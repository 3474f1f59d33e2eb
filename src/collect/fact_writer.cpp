#include "collect/fact_writer.h"

#include <utility>

#include "recorder/format.h"

namespace whittle::collect {

using evidence::Fact;

FactWriter::FactWriter(const RecordingFile& file, evidence::EvidenceBuilder& draft,
                       size_t recording, SuiteTally& suite)
    : file_(file), draft_(draft), recording_(recording) {
  suite.add(file);
  if (!file.tests) return;
  suite.hand_on(attribution_.emplace(file, suite).handing_on());
  suite.tie(attribution_->ties());
}

void FactWriter::for_each(
    const std::function<void(char, std::string_view, std::string_view)>& visit) {
  record_ = 0;
  file_.for_each([&](char kind, std::string_view first, std::string_view text) {
    if (kind == kRecordField) return;
    present_.reset();
    visit(kind, first, text);
    ++record_;
  });
}

void FactWriter::for_all_tests(const std::function<void()>& work) {
  auto own = std::exchange(present_, TestAttribution::Of{.tests = {}, .all_tests = true});
  work();
  present_ = std::move(own);
}

const TestAttribution::Of& FactWriter::present() {
  return present_ ? *present_ : present_.emplace(attribution_->of(record_));
}

void FactWriter::add(Fact fact, std::string_view subject, std::string_view name) {
  draft_.facts.at(fact, subject, name).set(recording_);
  add_to_tests(fact, subject, name);
}

void FactWriter::add_to_tests(Fact fact, std::string_view subject, std::string_view name) {
  if (!attribution_) return;
  draft_.test_facts.add(recording_, fact, subject, name, tests_of(present()));
  if (fact == Fact::EnteredPatched || fact == Fact::Launched) add_heirs(fact, subject, name);
}

FactWriter::Slot FactWriter::slot(Fact fact, std::string_view subject, std::string_view name) {
  return {&draft_.facts.at(fact, subject, name), &draft_.test_facts.at(fact, subject, name)};
}

void FactWriter::add(const Slot& slot) {
  slot.recordings->set(recording_);
  if (attribution_) slot.tests->add(recording_, tests_of(present()));
}

void FactWriter::add_heirs(Fact fact, std::string_view subject, std::string_view name) {
  if (!attribution_) return;
  for (const auto& [from, heirs] : attribution_->inherited(record_)) {
    const std::string use = evidence::use_of(fact, subject, name);
    draft_.facts.at(Fact::Inherited, use, from).set(recording_);
    draft_.test_facts.add(recording_, Fact::Inherited, use, from, heirs);
  }
}

std::vector<TestAttribution::Statement> FactWriter::statements() const {
  return attribution_ ? attribution_->statements_of(record_)
                      : std::vector<TestAttribution::Statement>();
}

void FactWriter::add_for(const TestAttribution::Statement& statement, Fact fact,
                         std::string_view subject, std::string_view name) {
  draft_.facts.at(fact, subject, name).set(recording_);
  draft_.test_facts.add(recording_, fact, subject, name, tests_of(*statement.importers));
}

}  // namespace whittle::collect
