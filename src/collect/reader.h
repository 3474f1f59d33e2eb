// Turns the records of one job into facts.
#pragma once

#include <unordered_map>

#include "collect/builds.h"
#include "collect/fact_writer.h"
#include "collect/fold.h"
#include "collect/handover.h"
#include "collect/suites.h"
#include "lang/language.h"

namespace whittle::collect {

// What follows from a module's path alone. Thousands of jobs import the same ones.
struct Module {
  std::string path;
  std::vector<Bitmap*> imported;  // the facts that importing it sets
  FactWriter::Slot itself;        // the one of them that tests have too, for a .py file
  Strings packages;               // the first names by which it can be imported
  std::map<std::string, FactWriter::Slot, std::less<>> functions;
};
using Modules = std::unordered_map<std::string, Module>;

// What is known of one recording while its files come in.
struct RecordingTally {
  size_t index = 0;          // of the recording
  bool asks_matter = false;  // it is to speak for pull requests, whatever their event
  size_t files_read = 0;
  // Of each mapped file that was read: whether that was only by the compiles that a map lists.
  std::map<std::string, bool> only_compiled{};
  SuiteTally suite{};
  Handover handover{};
  bool builds_image = false;
  std::unordered_map<std::string, bool> only_came_across{};  // of each file that was read
};

// What all the jobs of a commit share.
struct Shared {
  const Context& context;
  evidence::EvidenceBuilder& draft;
  Products products{context.maps, context.config.known};
  Modules modules{};
  lang::Sources sources{context.snapshot.tree};
  // Of each file that a job read or ran: the event variable that it names, or "".
  std::unordered_map<std::string, std::string_view> event_variables{};
  // The same for the words that ask git for the branch.
  std::unordered_map<std::string, std::string_view> branch_questions{};
};

void read_records(const RecordingFile& file, Shared& shared, RecordingTally& reading);

}  // namespace whittle::collect
