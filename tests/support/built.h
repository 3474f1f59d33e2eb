#pragma once

#include "support/recorded.h"

namespace whittle::test {

constexpr const char* kCMake =
    "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release && ninja -C build";

// A repository whose step `build` maps the folder build, and whose other steps follow it. All of
// them are recorded once.
class BuiltProject : public Recorded {
 public:
  BuiltProject(const std::string& build, const Commands& steps, const Files& files);

  // Builds HEAD, and writes ../head.gz.
  void build_and_map() const;
  // The steps but `build` that a comparison of builds selects for a change, which is taken back.
  Keys compared(const Files& files) const;
  Keys compared(const std::string& path, const std::string& from, const std::string& to) const;
  // Runs a step as a pull request's build would, after the same change.
  Result step_after(const std::string& key, const std::string& path, const std::string& from,
                    const std::string& to) const;

 private:
  Keys decide_and_undo() const;

  std::string build_;
  Commands steps_;
};

// A CMakeLists.txt for C and C++ that ends in `lines`.
std::string cmake_lists(const std::string& lines);

}  // namespace whittle::test
