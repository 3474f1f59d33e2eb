#include "runners/ctest/presets.h"

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "runners/runner.h"

namespace whittle::recorder {
namespace {

class Presets {
 public:
  // Throws json::exception, also for a file whose name holds a macro.
  void read(const std::filesystem::path& file) {
    if (!files_.insert(std::filesystem::weakly_canonical(file)).second) return;
    const auto document = nlohmann::json::parse(text_of_file(file), nullptr, true, true);
    for (const auto& preset : document.value("testPresets", nlohmann::json::array()))
      by_name_[preset.at("name")] = preset;
    for (const std::string& other : document.value("include", Words()))
      read(file.parent_path() / other);
  }

  // A preset's own setting wins, and then that of the first that it inherits. CMake refuses
  // circles.
  std::string report_of(const std::string& name) const {
    const nlohmann::json& preset = by_name_.at(name);
    std::string report = preset.value("/output/outputJUnitFile"_json_pointer, "");
    // A single name is a range of one.
    for (const auto& parent : preset.value("inherits", nlohmann::json::array())) {
      if (report.empty()) report = report_of(parent);
    }
    return report;
  }

 private:
  std::set<std::filesystem::path> files_;
  std::map<std::string, nlohmann::json> by_name_;
};

}  // namespace

std::optional<std::string> report_of_preset(const std::string& name) {
  try {
    Presets presets;
    for (const char* file : {"CMakePresets.json", "CMakeUserPresets.json"}) {
      if (std::filesystem::exists(file)) presets.read(file);
    }
    const std::string report = replaced(replaced(presets.report_of(name), "${presetName}", name),
                                        "${sourceDir}", std::filesystem::current_path());
    return report.find('$') == std::string::npos ? std::optional(report) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace whittle::recorder
