// Reading a source only gives a guess at what an edit does to a build. Two builds can be compared
// instead, though they ran on different machines, if each is reduced to fingerprints. This file
// finds all that a build made, and gives each part to the reader that can take it apart.
//
// build/libops.so.1.2 gets a fingerprint for each kernel (device.h) and each function (host.h). It
// is known as libops.so, so that the next version is compared with it. build/table.json gets one
// for its content. A binary that cannot be taken apart gets one for all of it, which counts for
// whoever loads it.
#include "build/fingerprint/build.h"

#include <filesystem>

#include "base/parallel.h"
#include "base/path.h"
#include "build/buildmap/mapped_file.h"
#include "build/buildmap/paths.h"
#include "build/fingerprint/device.h"
#include "build/fingerprint/host.h"
#include "build/fingerprint/linked_binary.h"

namespace whittle::fingerprint {
namespace {

namespace fs = std::filesystem;

struct Product {
  std::string key;
  fs::directory_entry entry;
  uint64_t hash = 0;
  std::unique_ptr<buildmap::MappedFile> file{};  // of a binary
  std::optional<Host> host{};
  Strings identities{};
  std::set<std::string> compilers{};
  std::vector<buildmap::DeviceImage> images{};
  uint64_t unread_kernels = 0;  // a hash of it, for each image that could not be taken apart
};

bool is_object(std::string_view path) { return is_one_of(extension_of(path), ".o .obj .a"); }

// What no test can be said to get from the build. A virtual environment holds copies, which a
// recording traces back by itself.
bool is_bookkeeping(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  if (!entry.is_directory() || entry.is_symlink())
    return name.starts_with(".ninja_") || name.ends_with(".o.d") || name.ends_with(".gch") ||
           name.ends_with(".pch") || name.ends_with(".map.json.gz");
  return is_one_of(name, ".git .whittle-recordings __pycache__ node_modules") ||
         entry.path().native().ends_with("/Testing/Temporary") ||
         (entry.path().parent_path().filename() == "CMakeFiles" && is_digit(name[0]) &&
          !name.ends_with(".dir")) ||
         fs::exists(entry.path() / "pyvenv.cfg");
}

// ctest's files also say on which line each test was added, and on which machine.
std::string without_provenance(std::string_view text) {
  constexpr std::string_view kTrace = "_BACKTRACE_TRIPLES \"";
  std::string out;
  for (const std::string_view line : lines_of(text)) {
    const size_t trace = line.find(kTrace);
    if (!line.starts_with("Site: ")) out += line.substr(0, trace);
    if (trace != std::string_view::npos)
      out += line.substr(std::min(line.find('"', trace + kTrace.size()), line.size()));
    out += '\n';
  }
  return out;
}

void read_binary(Product& product, const Normalizer& normalizer) {
  const ElfFile elf(product.file->bytes());
  if (!elf.linked()) return;
  product.identities = elf.identities();
  product.host = read_host(elf, product.hash, normalizer);
  for (const ElfFile::Section& section : elf.sections()) {
    if (section.name == ".comment") {
      for (const std::string_view name : split(section.bytes, std::string_view("\0", 1)))
        product.compilers.emplace(name);
    }
    if (!holds_kernels(section.name)) continue;
    for (auto& image : (section.name == ".nv_fatbin" ? buildmap::images_in_fatbins
                                                     : buildmap::images_in_bundles)(section.bytes))
      product.images.push_back(std::move(image));
  }
}

void read_product(Product& product, const Normalizer& normalizer) {
  const fs::path& path = product.entry.path();
  if (product.entry.is_symlink()) {
    product.hash = normalizer.text(fs::read_symlink(path).string());
    return;
  }
  if (product.entry.file_size() == 0) return;
  auto file = std::make_unique<buildmap::MappedFile>(path);
  const std::string_view bytes = file->bytes();
  const bool machine_code = is_object(product.key) || bytes.starts_with("\177ELF");
  product.hash = is_one_of(name_of(product.key), "CTestTestfile.cmake DartConfiguration.tcl")
                     ? normalizer.text(without_provenance(bytes))
                 : machine_code ? hash_of(bytes)
                                : normalizer.text(bytes);
  product.hash +=
      (product.entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none ? 1 : 0;
  if (!machine_code || is_object(product.key)) return;
  product.file = std::move(file);
  try {
    read_binary(product, normalizer);
  } catch (const Error&) {
    product.host = Host{{"", product.hash}};
    product.images.clear();
  }
}

class BuildReader {
 public:
  BuildReader(const buildmap::SourceTree& sources, const Strings& build_folders,
              const std::string& commit)
      : sources_(sources) {
    for (const std::string& folder : build_folders) {
      if (const std::string real = buildmap::real_path(folder); !has(folders_, real))
        folders_.push_back(real);
    }
    Strings all = folders_;
    all.push_back(sources.root);
    normalizer_ = Normalizer(all, commit);
  }

  Build run() {
    evidence::Fingerprints& out = out_.fingerprints;
    for (size_t i = 0; i < folders_.size(); ++i) {
      add_folder(folders_[i], std::to_string(i));
      if (is_at_or_below(folders_[i], sources_.root))
        out.folders[std::to_string(i)] = relative_to(folders_[i], sources_.root);
    }
    if (sources_.tracked && !has(folders_, sources_.root)) add_folder(sources_.root, ".");
    out.folders["."];
    parallel_for(products_.size(), [&](size_t i) { read_product(products_[i], normalizer_); });
    add_kernels();
    add_binaries();
    for (const Product& product : products_) {
      if (is_object(product.key)) {
        out.objects += hash_of(product.key, product.hash);
      } else {
        out.files[product.key] = product.hash;
      }
    }
    return std::move(out_);
  }

 private:
  bool is_tracked(const std::string& path) const {
    return sources_.tracked && is_below(path, sources_.root) &&
           sources_.tracked->contains(std::string(relative_to(path, sources_.root)));
  }

  void add_folder(const std::string& folder, const std::string& number) {
    for (auto at = fs::recursive_directory_iterator(folder,
                                                    fs::directory_options::skip_permission_denied);
         at != fs::recursive_directory_iterator(); ++at) {
      const std::string path = at->path();
      if (is_bookkeeping(*at) || has(folders_, path) || is_tracked(path)) {
        at.disable_recursion_pending();
      } else if (at->is_symlink() || at->is_regular_file()) {
        products_.push_back({join_path(number, relative_to(path, folder)), *at});
      }
    }
  }

  void add_kernels() {
    std::vector<std::pair<Product*, const buildmap::DeviceImage*>> images;
    for (Product& product : products_) {
      for (const buildmap::DeviceImage& image : product.images)
        images.emplace_back(&product, &image);
    }
    std::vector<std::optional<evidence::Fingerprints::Table>> tables(images.size());
    parallel_for(images.size(), [&](size_t i) {
      try {
        tables[i] = kernels_in(*images[i].second, normalizer_);
      } catch (const Error&) {
        tables[i].reset();
      }
    });
    // A kernel that several binaries or objects hold alike counts once.
    std::set<std::pair<std::string_view, uint64_t>> seen;
    for (size_t i = 0; i < images.size(); ++i) {
      const auto& [product, image] = images[i];
      const auto& table = tables[i];
      if (!table) {
        product->unread_kernels += product->hash;
        continue;
      }
      for (const auto& [name, hash] : *table) {
        const uint64_t own = hash_of(image->target + std::string(unversioned(product->key)), hash);
        if (seen.emplace(name, own).second) out_.fingerprints.kernels[name] += own;
      }
    }
  }

  static std::string_view unversioned(std::string_view key) {
    const size_t version = key.find(".so.", key.rfind('/'));
    return key.substr(0, version == std::string_view::npos ? version : version + 3);
  }

  // The index among `originals` of the binary that this is a copy of, and the copy's settings.
  std::optional<std::pair<size_t, uint64_t>> copied_from(
      const Product& product, const std::vector<const Product*>& originals) const {
    for (size_t i = 0; i < originals.size() && !product.identities.empty(); ++i) {
      if (originals[i]->identities != product.identities) continue;
      if (const auto settings = settings_of_copy(ElfFile(product.file->bytes()),
                                                 ElfFile(originals[i]->file->bytes()), normalizer_))
        return std::pair(i, *settings);
    }
    return std::nullopt;
  }

  // A copy is explained by its original, and is no rival of it for a symbol.
  void add_binaries() {
    std::vector<Product*> binaries;
    for (Product& product : products_) {
      if (product.host) binaries.push_back(&product);
    }
    std::ranges::sort(binaries, {}, [](const Product* product) {
      return std::pair(product->host->binary.functions.empty(), std::string_view(product->key));
    });
    std::vector<Host> hosts;
    std::vector<const Product*> owners;
    std::vector<std::tuple<const Product*, size_t, uint64_t>> copies;
    std::set<std::string> compilers;
    for (Product* product : binaries) {
      compilers.merge(product->compilers);
      out_.identities[product->key.substr(product->key.find('/') + 1)] = product->identities;
      if (const auto copy = copied_from(*product, owners)) {
        copies.emplace_back(product, copy->first, copy->second);
        continue;
      }
      hosts.push_back(std::move(*product->host));
      owners.push_back(product);
    }
    relate(hosts);
    for (const auto& [product, original, settings] : copies) {
      hosts.push_back({hosts[original].binary});
      hosts.back().binary.load += settings;
      owners.push_back(product);
    }
    std::map<std::string_view, size_t> versions;
    for (const Product* owner : owners) ++versions[unversioned(owner->key)];
    for (size_t i = 0; i < hosts.size(); ++i) {
      const std::string& key = owners[i]->key;
      hosts[i].binary.name = name_of(key);
      hosts[i].binary.load += owners[i]->unread_kernels;
      out_.fingerprints
          .binaries[versions[unversioned(key)] == 1 ? std::string(unversioned(key)) : key] =
          std::move(hosts[i].binary);
    }
    out_.fingerprints.compilers = join({compilers.begin(), compilers.end()}, "; ");
  }

  const buildmap::SourceTree& sources_;
  Strings folders_;
  Normalizer normalizer_;
  std::vector<Product> products_;
  Build out_;
};

}  // namespace

Build read_build(const buildmap::SourceTree& sources, const Strings& build_folders,
                 const std::string& commit) {
  try {
    return BuildReader(sources, build_folders, commit).run();
  } catch (const fs::filesystem_error& error) {
    throw Error(error.what());
  }
}

}  // namespace whittle::fingerprint
