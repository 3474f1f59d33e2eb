#include "collect/handover.h"

#include "base/path.h"
#include "recorder/format.h"

namespace whittle::collect {
namespace {

using Paths = std::set<std::string, std::less<>>;

constexpr std::string_view kPackages = "-packages/";

bool is_in_any(std::string_view path, const Paths& folders) {
  return !holder_of(path, folders).empty();
}

std::string_view stem_of_name(std::string_view name) { return name.substr(0, name.find('.')); }

// Where one job's paths lie.
class Places {
 public:
  Places(const RecordingFile& file, const Snapshot& snapshot, const Products& products,
         const config::Known& known)
      : snapshot_(snapshot),
        known_(known),
        root_(clamped_path(file.root)),
        knows_installers_(file.installers) {
    file.for_each([&](char kind, std::string_view writer, std::string_view text) {
      const bool writes =
          kind == kRecordCreated || (kind == kRecordMade && writer != WHITTLE_COPIED);
      if (writes) written_.insert(clamped_path(text));
      if (kind == kRecordMark) marks.emplace(text, writer);
      if (kind == kRecordInstalled &&
          !snapshot.distributions.contains(evidence::distribution_name(writer)))
        installed_.insert(clamped_path(text));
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
  std::unordered_map<std::string_view, std::string_view> marks;  // likewise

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

  // In a Python's installation, the project's are what is named like a part of the repository, and
  // a library that came from no index of packages.
  bool is_another_projects(const std::string& path, bool is_binary) const {
    const bool by_hand = is_binary && is_placed_by_hand(path);
    if (const size_t at = path.rfind(kPackages); at != std::string::npos) {
      const std::string_view inside = std::string_view(path).substr(at + kPackages.size());
      const std::string_view top = inside.substr(0, inside.find_first_of("./"));
      return !by_hand && !snapshot_.packages.contains(top) &&
             !(is_binary && !contains(inside, "/") && snapshot_.stems.contains(top));
    }
    if (is_in_any(path, builds_)) return false;
    if (!is_in_any(path, pythons_)) return installed_.contains(path) && !has_our_name(path);
    // No list holds Python itself, nor the programs of its packages.
    const bool unlisted = name_of(parent_of(path)) == "bin" || contains(name_of(path), "python");
    return !is_binary || contains(path, "/lib/python") || installed_.contains(path) ||
           (!has_our_name(path) && (!by_hand || unlisted));
  }

  // What lies in a hidden folder is a tool's or a cache's as a rule, but a binary may be anyone's.
  bool is_tool(const std::string& path, bool is_binary) const {
    if (!is_outside(path) || has_our_name(path)) return false;
    if (path.ends_with(".py") && !may_be_generated(path)) return true;
    if (!is_binary || !is_placed_by_hand(path))
      return contains(path, "/.") || known_.tools.match("/" + path);
    // The project may be installed into a Python that an installer of tools brought.
    return known_.tools.match("/" + path) && !contains(path, kPackages);
  }

 private:
  bool is_private(const std::string& path) const {
    const std::string absolute = "/" + path;
    return known_.bookkeeping.match(absolute) || known_.tool_state.match(absolute);
  }

  bool is_placed_by_hand(const std::string& binary) const {
    return knows_installers_ && !installed_.contains(binary);
  }

  // A module that is made from a source is named after it, as shop_pb2.py is, or lies in a package
  // of the project's. Any other, such as a plug-in on PYTHONPATH, is somebody's own source.
  bool may_be_generated(std::string_view module) const {
    const std::string_view name = stem_of_name(name_of(module));
    return any(split(name, "_"), [&](auto part) { return snapshot_.stems.contains(part); }) ||
           snapshot_.stems.contains(name.substr(0, name.rfind('_'))) ||
           snapshot_.packages.contains(name_of(parent_of(module)));
  }

  bool has_our_name(std::string_view path) const {
    std::string_view name = stem_of_name(name_of(path));
    if (name.starts_with("lib")) name.remove_prefix(3);
    return snapshot_.stems.contains(name);
  }

  const Snapshot& snapshot_;
  const config::Known& known_;
  std::string root_;
  bool knows_installers_;
  Paths installed_;  // from an index, in another project's package
  Paths written_;
  Paths new_environments_;
  Paths pythons_;
  Paths builds_;
};

}  // namespace

void Handover::add(const RecordingFile& file, const Snapshot& snapshot, const Locator& locator,
                   const Products& products, const config::Known& known) {
  const Places places(file, snapshot, products, known);
  started = std::min(started, file.started);
  const Paths& mapped = places.mapped;
  file.for_each([&](char kind, std::string_view writer, std::string_view text) {
    const bool writes = kind == kRecordMade || kind == kRecordCreated || kind == kRecordAltered;
    const bool runs =
        kind == kRecordBinary || kind == kRecordImported || kind == kRecordImportedByRunner;
    const bool reads = runs || kind == kRecordPath || kind == kRecordToolRead;
    const bool handles = kind == kRecordMoved || kind == kRecordLook || kind == kRecordSettings ||
                         kind == kRecordRunnerSettings;
    if (!writes && !reads && !handles) return;
    runs_mapped_code = runs_mapped_code || (runs && mapped.contains(text));
    const std::string path = clamped_path(text);
    // A build may be installed among the system's files.
    const bool installed = writer == WHITTLE_COPIED || mapped.contains(text);
    if (!places.may_be_product(path) ||
        (known.system.match("/" + path) && !installed && places.is_outside(path)))
      return;
    const auto found = places.marks.find(text);
    const auto mark = found != places.marks.end() ? split(found->second, " ") : split("", " ");
    if (writes) {
      if (places.is_in_new_environment(path) && writer != WHITTLE_COPIED) return;
      Made& product = made[std::string(name_of(path))];
      product.built = product.built || writer == WHITTLE_BUILT;
      product.by_other = product.by_other || (writer != WHITTLE_BUILT && writer != WHITTLE_COPIED);
      product.outside = product.outside || places.is_outside(path);
      if (mark.size() == 2) made_by_hash.emplace(mark[1], name_of(path));
      return;
    }
    // To write a file is recorded as a look too.
    if ((kind == kRecordLook && places.is_written(path)) ||
        (!mapped.contains(text) && places.is_another_projects(path, kind == kRecordBinary)))
      return;
    const bool is_mapped = mapped.contains(text) || products.at(text) == "";
    const bool content = reads && !is_mapped && !locator.is_copy(path);
    // A file that could not be opened has no id.
    const bool given = !places.is_written(path) &&
                       (is_mapped || !places.is_tool(path, kind == kRecordBinary)) &&
                       !locator.is_copy(path) && (runs || (reads && locator.is_on_disk(path)));
    Used& use = used[std::string(name_of(path))];
    use.content = use.content || content;
    use.given = use.given || given;
    use.outside = use.outside || (given && places.is_outside(path));
    use.is_code = use.is_code || (runs && content && given);
    if (mark.size() != 2 || kind == kRecordLook || places.is_written(path) || locator.is_copy(path))
      return;
    use.hashes.emplace(mark[1]);
    use.date = std::max(use.date, parse_int(mark[0]).value_or(0));
    use.mapped = use.mapped || is_mapped;
    use.in_checkout = use.in_checkout || !places.is_outside(path);
  });
}

bool Handover::reads(std::string_view name) const {
  const auto found = used.find(name);
  return found != used.end() && found->second.content && !made.contains(name);
}

namespace {

bool is_made_by_any(const std::vector<const Handover*>& producers, std::string_view name) {
  return any(producers, [&](auto* producer) { return producer->made.contains(name); });
}

// Says whether a file that no step made under its name may be the producer's, renamed or repacked
// where no recording saw it. One that is older than the producer was there before the build.
// Outside the checkout, the CI's own scripts are just as young, so there the name must be alike
// too.
bool may_come_from(const Handover& producer, std::string_view name, const Handover::Used& use) {
  if (any(use.hashes, [&](auto& hash) { return producer.made_by_hash.contains(hash); }))
    return true;
  if (use.date == 0 || use.date < producer.started) return false;
  const std::string start = std::string(stem_of_name(name)) + ".";
  const auto alike = producer.made.lower_bound(start);
  return use.in_checkout ||
         (start.size() > 1 && alike != producer.made.end() && alike->first.starts_with(start));
}

}  // namespace

std::set<std::string_view> received(const Handover& consumer, const Handover* producer,
                                    const std::vector<const Handover*>& producers) {
  std::set<std::string_view> kinds;
  for (const auto& [name, use] : consumer.used) {
    Handover::Made product{.outside = use.outside};
    if (producer == nullptr) {
      if (!use.given) continue;
    } else if (const auto found = producer->made.find(name); found != producer->made.end()) {
      product = found->second;
    } else {
      if (!may_come_from(*producer, name, use) || is_made_by_any(producers, name)) continue;
      // No comparison of builds sees what was done to it.
      kinds.insert(evidence::kShipped);
      if (!use.mapped) kinds.insert({evidence::kDerived, evidence::kDerivedOutside});
      continue;
    }
    const bool derived = use.content && (product.by_other || !product.built);
    if (derived) kinds.insert(evidence::kDerived);
    if (derived && product.outside) kinds.insert(evidence::kDerivedOutside);
    if (product.outside) kinds.insert(evidence::kShipped);
  }
  return kinds;
}

Strings unpacked(const Handover& consumer, const Handover& producer) {
  Strings names;
  for (const auto& [name, use] : consumer.used) {
    const bool is_archive =
        is_one_of(extension_of(name), ".whl .zip .tar .tgz") || contains(name, ".tar.");
    if (is_archive && consumer.runs_mapped_code && !use.content && producer.made.contains(name) &&
        !consumer.made.contains(name))
      names.push_back(name);
  }
  return names;
}

std::string built_elsewhere(const Handover& consumer,
                            const std::vector<const Handover*>& producers) {
  for (const auto& [name, use] : consumer.used) {
    if (name == "_version.py") continue;  // it is made from git's tags
    // Data from outside the checkout is a cache's or the machine's, as a rule.
    if (use.given && use.content && (use.is_code || !use.outside) &&
        !is_made_by_any(producers, name))
      return name;
  }
  return "";
}

}  // namespace whittle::collect
