// yaml-cpp takes about 100 ns for each character of a scalar, which was most of a run. Yet most of
// a pipeline is runs such as `pytest -v tests/a.py`, which mean nothing to YAML wherever they
// stand. So each is swapped for a short mark before parsing, and put back into the scalars that
// come out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace whittle::yaml {

class Abbreviations {
 public:
  // `text` must be valid UTF-8, and outlive this. Lines keep their numbers and indentation.
  std::string shorten(std::string_view text);
  std::string restore(std::string_view scalar) const;

 private:
  std::vector<std::string_view> runs_;
};

}  // namespace whittle::yaml
