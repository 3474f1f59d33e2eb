#include "ci/vllm/copies.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/yaml/write.h"

namespace whittle::ci::vllm {
namespace {

using yaml::Node;

constexpr const char* kPaths = "source_file_dependencies";

Node joined(const Node& first, const Node& second, std::string_view what) {
  std::vector<Node> all = first.as_scalars(what);
  for (const Node& item : second.as_scalars(what)) all.push_back(item);
  return Node::list(all);
}

// Paths add up, `env` is merged, and other keys are replaced.
Node layered(const Node& job, const Node& overrides) {
  Node both = job.overlaid(overrides);
  if (job["env"].has_value()) both = both.with("env", job["env"].overlaid(overrides["env"]));
  return both.with(kPaths, joined(overrides[kPaths], job[kPaths], kPaths));
}

Node mirror_of(const Node& job, const std::string& name, const Node& overrides) {
  Node mirror =
      layered(job.without("depends_on").without("agent_tags").without("timeout_in_minutes"),
              overrides.expect_map("a mirror"));
  if (!overrides["label"].has_value())
    mirror = mirror.with("label", Node::string(fmt::format("{} ({})", job["label"].text(), name)));
  return mirror.with("key", Node::string(name + "-" + job["key"].text()));
}

std::string backend_of(const config::Dialect& dialect, const std::string& mirror) {
  const auto found = dialect.mirrors.find(mirror);
  return found == dialect.mirrors.end() ? "" : found->second;
}

bool is_amd(std::string_view device) {
  return device.starts_with("amd") ||
         (device.size() > 2 && device.starts_with("mi") && is_digit(device[2]));
}

// What keys and labels call a device: h200 for h200_35gb.
std::string family_of(const std::string& device) {
  return device.ends_with("-dpx") || device == "dgx-spark"
             ? device
             : device.substr(0, device.find_first_of("_-"));
}

// The step that builds a device's image; "" if that is the file's own.
std::string image_step_of(const std::string& device) {
  return is_amd(device)              ? "image-build-amd"
         : device.starts_with("cpu") ? "image-build-cpu"
         : device == "dgx-spark"     ? "arm64-image-build"
                                     : "";
}

// The settings of a device, with those of the earlier one that it is the `same_as`.
Node settings_of(const Node& written, const Node& earlier) {
  Node own = written.has_value() ? written.expect_map("a device") : Node::map();
  if (!own["same_as"].has_value()) return own;
  const Node& other = earlier[own["same_as"].as_string("same_as")];
  if (!other.present()) own["same_as"].fail("same_as names no earlier device");
  return layered(other.without("key").without("label").without("variants"), own.without("same_as"));
}

void add_devices(const Node& written, const config::Dialect& dialect, std::vector<Copy>& copies) {
  const Node job = written.without("devices").without("mirror");
  Node earlier = Node::map();
  std::array<bool, 2> named{};  // a device has taken the plain key, or the one with amd- before it
  for (const auto& [name, given] : written["devices"].expect_map("devices").entries()) {
    const std::string& device = name.text();
    const Node settings = settings_of(given, earlier);
    earlier = earlier.with(device, settings);
    const bool amd = is_amd(device);
    const std::string key =
        (amd ? "amd-" : "") + job["key"].text() +
        (std::exchange(named.at(amd ? 1 : 0), true) ? "-" + family_of(device) : "");
    const Node base =
        layered(job.without("key"), settings.without("variants")).with("device", name);
    const auto add = [&](Node copy, const std::string& usual_key, const std::string& suffix) {
      if (!copy["key"].has_value()) copy = copy.with("key", Node::string(usual_key));
      // The file's own image stays among them, which can only add to what runs.
      const std::string image = image_step_of(device);
      Node needs = joined(job["depends_on"],
                          yaml::digest(copy["depends_on"]) == yaml::digest(job["depends_on"])
                              ? Node()
                              : copy["depends_on"],
                          "depends_on");
      if (!image.empty()) needs = joined(Node::string(image), needs, "depends_on");
      if (!needs.items().empty()) copy = copy.with("depends_on", needs);
      std::string tag = family_of(device);
      for (char& c : tag) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
      copy = copy.with("label",
                       Node::string(fmt::format("({}) {}{}", tag, copy["label"].text(), suffix)));
      copies.push_back({copy,
                        amd                         ? backend_of(dialect, "amd")
                        : device.starts_with("cpu") ? ""
                                                    : dialect.backend,
                        amd});
    };
    add(base, key, "");
    const std::string stem = copies.back().job["key"].text();
    for (const auto& [variant, overrides] : settings["variants"].expect_map("variants").entries()) {
      add(layered(base.without("key"),
                  overrides.has_value() ? overrides.expect_map("a variant") : Node::map()),
          stem + "-" + variant.text(), " [" + variant.text() + "]");
    }
  }
}

}  // namespace

std::vector<Copy> copies_of(const Node& job, const config::Dialect& dialect) {
  std::vector<Copy> copies;
  add_devices(job, dialect, copies);
  const Node plain = job.without("mirror").without("devices");
  if (copies.empty()) copies.push_back({plain, dialect.backend});
  for (const auto& [name, overrides] : job["mirror"].expect_map("mirror").entries()) {
    if (overrides.has_value())
      copies.push_back({mirror_of(plain, name.text(), overrides), backend_of(dialect, name.text()),
                        name.text() == "amd"});
  }
  return copies;
}

}  // namespace whittle::ci::vllm
