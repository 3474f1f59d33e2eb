#include "collect/handover.h"

#include <array>

#include "base/path.h"
#include "recorder/format.h"

namespace whittle::collect {
namespace {

using Paths = std::set<std::string, std::less<>>;

constexpr std::string_view kPackages = "-packages/";

bool is_in_any(std::string_view path, const Paths& folders) {
  for (; path.size() > 1; path = parent_of(path)) {
    if (folders.contains(path)) return true;
  }
  return false;
}

// What tools keep for themselves.
bool is_private(std::string_view path) {
  static constexpr std::array kParts{"/__pycache__/",       "/.git/",          "/.whittle",
                                     "/whittle-job",        "/.pytest_cache/", "/.coverage",
                                     "/Testing/Temporary/", "-info/"};
  return std::ranges::any_of(kParts, [&](const char* part) { return contains(path, part); }) ||
         contains(name_of(path), "whittle-record");
}

// Where one job's paths lie.
class Places {
 public:
  Places(const RecordingFile& file, const Snapshot& snapshot, const Products& products)
      : snapshot_(snapshot), root_(clamped_path(file.root)) {
    file.for_each([&](char kind, std::string_view writer, std::string_view text) {
      const bool writes =
          kind == kRecordCreated || (kind == kRecordMade && writer != WHITTLE_COPIED);
      if (writes) written_.insert(clamped_path(text));
      if (kind == kRecordMade && name_of(text) == "pyvenv.cfg")
        new_environments_.insert(clamped_path(parent_of(text)));
      if ((kind == kRecordBinary || kind == kRecordOpenedBinary) &&
          !products.named_by(writer).empty())
        mapped.emplace(text);
      if (kind == kRecordBinary || kind == kRecordModuleSought || kind == kRecordPath) {
        if (const size_t at = text.find("/lib/python"); at != std::string_view::npos)
          pythons_.insert(clamped_path(text.substr(0, at)));
      }
      if (kind != kRecordToolOutput && kind != kRecordLook) return;
      if (const auto folder = products.build_folder_of(text)) builds_.insert(clamped_path(*folder));
    });
  }

  Paths mapped;  // the binaries that a map knows, as the recording spells them

  // False for the commit's own files.
  bool may_be_product(const std::string& path) const {
    if (!is_below(path, root_)) return !is_private(path);
    const std::string_view own = relative_to(path, root_);
    return !snapshot_.files.contains(own) && !snapshot_.folders.contains(own) &&
           !is_private(path) && snapshot_.route(std::string(own)).back() == own;
  }

  bool is_outside(const std::string& path) const {
    return !is_below(path, root_) && !is_in_any(path, builds_);
  }

  bool is_written(const std::string& path) const { return written_.contains(path); }
  bool is_in_new_environment(const std::string& path) const {
    return is_in_any(path, new_environments_);
  }

  // In a Python's installation, only what is named like a part of the repository is the project's.
  bool is_another_projects(std::string_view path, bool is_binary) const {
    if (const size_t at = path.rfind(kPackages); at != std::string_view::npos) {
      const std::string_view inside = path.substr(at + kPackages.size());
      const std::string_view top = inside.substr(0, inside.find_first_of("./"));
      return !snapshot_.packages.contains(top) &&
             !(is_binary && !contains(inside, "/") && snapshot_.stems.contains(top));
    }
    if (!is_in_any(path, pythons_) || is_in_any(path, builds_)) return false;
    return !is_binary || contains(path, "/lib/python") || !has_our_name(path);
  }

  // Installers keep toolchains in hidden folders, as rustup does, or in the runner's cache of
  // tools.
  bool is_tool(const std::string& path) const {
    return is_outside(path) && !has_our_name(path) &&
           (contains(path, "/.") || contains(path, "hostedtoolcache/") || path.starts_with("__t/"));
  }

 private:
  bool has_our_name(std::string_view path) const {
    std::string_view name = name_of(path).substr(0, name_of(path).find('.'));
    if (name.starts_with("lib")) name.remove_prefix(3);
    return snapshot_.stems.contains(name);
  }

  const Snapshot& snapshot_;
  std::string root_;
  Paths written_;
  Paths new_environments_;
  Paths pythons_;
  Paths builds_;
};

}  // namespace

void Handover::add(const RecordingFile& file, const Snapshot& snapshot, const Locator& locator,
                   const Products& products) {
  const Places places(file, snapshot, products);
  const Paths& mapped = places.mapped;
  file.for_each([&](char kind, std::string_view writer, std::string_view text) {
    const bool writes = kind == kRecordMade || kind == kRecordCreated || kind == kRecordAltered;
    const bool runs =
        kind == kRecordBinary || kind == kRecordImported || kind == kRecordImportedByRunner;
    const bool reads = runs || kind == kRecordPath || kind == kRecordToolRead;
    if (!writes && !reads && kind != kRecordMoved && kind != kRecordLook) return;
    const std::string path = clamped_path(text);
    // A build may be installed among the system's files.
    const bool installed = writer == WHITTLE_COPIED || mapped.contains(text);
    if (!places.may_be_product(path) ||
        (is_systems("/" + path) && !installed && places.is_outside(path)))
      return;
    if (writes) {
      if (places.is_in_new_environment(path) && writer != WHITTLE_COPIED) return;
      Made& product = made[std::string(name_of(path))];
      product.built = product.built || writer == WHITTLE_BUILT;
      product.by_other = product.by_other || (writer != WHITTLE_BUILT && writer != WHITTLE_COPIED);
      product.outside = product.outside || places.is_outside(path);
      return;
    }
    // To write a file is recorded as a look too.
    if ((kind == kRecordLook && places.is_written(path)) ||
        (!mapped.contains(text) && places.is_another_projects(path, kind == kRecordBinary)))
      return;
    const bool is_mapped = mapped.contains(text) || products.at(text) == "";
    const bool content = reads && !is_mapped && !locator.is_copy(path);
    // A file that could not be opened has no id.
    const bool given = !places.is_written(path) && (is_mapped || !places.is_tool(path)) &&
                       !locator.is_copy(path) && (runs || (reads && locator.is_on_disk(path)));
    Used& use = used[std::string(name_of(path))];
    use.content = use.content || content;
    use.given = use.given || given;
    use.outside = use.outside || (given && places.is_outside(path));
    use.is_code = use.is_code || (runs && content && given);
  });
}

std::set<std::string_view> received(const Handover& consumer, const Handover* producer) {
  std::set<std::string_view> kinds;
  for (const auto& [name, use] : consumer.used) {
    Handover::Made product{.outside = use.outside};
    if (producer != nullptr) {
      const auto found = producer->made.find(name);
      if (found == producer->made.end()) continue;
      product = found->second;
    } else if (!use.given) {
      continue;
    }
    const bool derived = use.content && (product.by_other || !product.built);
    if (derived) kinds.insert(evidence::kDerived);
    if (derived && product.outside) kinds.insert(evidence::kDerivedOutside);
    if (product.outside) kinds.insert(evidence::kShipped);
  }
  return kinds;
}

std::string built_elsewhere(const Handover& consumer,
                            const std::vector<const Handover*>& producers) {
  for (const auto& [name, use] : consumer.used) {
    if (name == "_version.py") continue;  // it is made from git's tags
    // Data from outside the checkout is a cache's or the machine's, as a rule.
    if (use.given && use.content && (use.is_code || !use.outside) &&
        !any(producers, [&, &wanted = name](auto* other) { return other->made.contains(wanted); }))
      return name;
  }
  return "";
}

}  // namespace whittle::collect
