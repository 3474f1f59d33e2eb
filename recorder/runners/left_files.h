// Finds the files that a native runner's tests left changed where another test may look.
//
// `Db.Opens` makes `lock`, and `Db.Closes` removes it. The run is over when this is asked, so the
// file is gone. But the second test found it there, so the first has left it. A file in a folder
// that a test made is its own affair, by the rules that whittle_files.py has for Python.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace whittle::recorder {

struct LeftFile {
  std::string path;
  bool was_there = false;
  bool is_there = false;  // at the test's end
  bool renamed = false;   // another file was given its name
  bool lasts = true;      // no later test has changed it
};

class LeftFiles {
 public:
  // `scratch` is the recorder's own folder.
  LeftFiles(std::string root, std::string scratch);

  // Takes the tests from the last to the first. `changes` is as note_change() lists them.
  std::vector<LeftFile> of_test(const std::string& changes);

 private:
  bool is_shared(const std::string& path, bool has_own_name) const;

  std::string root_;
  std::string scratch_;
  std::map<std::string, bool> found_;  // whether the next test to change each path found it there
};

}  // namespace whittle::recorder
