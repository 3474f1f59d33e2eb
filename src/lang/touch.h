#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/hunk.h"
#include "base/tree.h"
#include "evidence/evidence.h"

namespace whittle::lang {

// Why more counts as changed than the edit itself. The code is public, and never changes.
struct Widening {
  std::string_view code;  // "" if nothing was widened
  std::string why;
};

// The codes that every language has. Each keeps its own in its widenings.h.
constexpr std::string_view kWholeFile = "whole-file";
constexpr std::string_view kNotOutlined = "not-outlined";

// How a job comes to use a file, and so which evidence can follow it.
enum class FileKind : uint8_t {
  Data,      // it opens it
  Module,    // it imports it
  Compiled,  // it loads what a build made of it
};

// Something that a change affects, in the terms that recordings use.
struct Touch {
  evidence::Fact fact;
  std::string subject;
  std::string name{};
  std::string detail;                  // what a step that has this fact did: "launched scale"
  std::optional<size_t> map{};         // it holds only for the steps that this map serves
  std::optional<Bitmap> recordings{};  // those that it touches, if not all that have the fact
  // If set, it holds only for steps with no usable recording that has this coverage.
  uint32_t unless_covered = 0;
  std::string_view widening{};  // the code, if the edit itself need not reach it
};

// What a change does to the build that one map describes.
struct BuildImpact {
  struct Kernel {
    std::string name;
    Strings symbols;  // none if this build does not compile it
  };

  size_t map = 0;
  bool code_changed = false;  // more than comments and layout
  bool device = false;
  bool host = false;
  bool host_untraceable = false;  // in an object whose binaries the map cannot recognise
  std::vector<Kernel> kernels{};
};

struct FileImpact {
  Change change;
  FileKind file_kind = FileKind::Data;
  std::vector<Touch> touches{};
  std::vector<BuildImpact> builds{};  // one for each map that knows the file
  Widening widened{};                 // why all of the file counts, if only a part changed
  std::vector<Hunk> lines{};          // known only for the files that were outlined
  Strings untested{};                 // Triton kernels that no recording runs
  Strings may_raise{};                // the modules whose import may now fail
  Strings assumed{};  // a module and a name in it, whose users are touched; "*" for any name
  bool can_only_raise = false;  // what is new at its import can fail, but leaves only its names
  bool holds_tests = false;     // by its name
  bool is_followed = true;      // see Options::is_drift
  bool by_key = false;          // a build file in which nothing that steers the build changed
  // If it says what to install, and only that changed: the packages whose entries differ.
  std::optional<Strings> packages{};
  // The recordings and tests that could come to use the change, had they drifted. None if any
  // could.
  std::optional<Bitmap> could_use{};
};

}  // namespace whittle::lang
