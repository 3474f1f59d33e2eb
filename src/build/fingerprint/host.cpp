#include "build/fingerprint/host.h"

#include <elf.h>

#include "base/bytes.h"
#include "build/fingerprint/catch2.h"
#include "build/fingerprint/data.h"
#include "build/fingerprint/start_up.h"
#include "build/fingerprint/unwinding.h"
#include "evidence/kernel_name.h"

namespace whittle::fingerprint {
namespace {

// The unlikely paths of a function, which it jumps to.
std::string_view owner_of(std::string_view symbol) {
  const size_t cold = symbol.rfind(".cold");
  return symbol.substr(0, cold);
}

// Every binary runs these two. They subtract two addresses, where by chance its first variable
// lies.
bool measures_empty_table(std::string_view symbol) {
  return symbol == "register_tm_clones" || symbol == "deregister_tm_clones";
}

// A new version of the project renames its libraries, and so what names them.
uint64_t loader_settings(const ElfFile& elf, const LinkedBinary& image,
                         const Normalizer& normalizer) {
  uint64_t hash = 0;
  for (const auto& [type, flags] : elf.segments()) hash = combine(combine(hash, type), flags);
  const ElfFile::Section* dynamic = image.section_named(".dynamic");
  const ElfFile::Section* strings = image.section_named(".dynstr");
  for (ByteReader in(dynamic != nullptr && strings != nullptr ? dynamic->bytes : ""); !in.done();) {
    const uint64_t tag = in.fixed(8);
    const uint64_t value = in.fixed(8);
    if (tag == DT_TEXTREL || (tag == DT_FLAGS && (value & DF_TEXTREL) != 0))
      throw Error("its code is relocated");
    if (tag == DT_FLAGS || tag == DT_FLAGS_1 || tag == DT_SYMBOLIC || tag == DT_BIND_NOW)
      hash = combine(hash, tag + value);
    if (tag == DT_INIT || tag == DT_FINI) hash = hash_of(image.callee_at(value), hash);
    if (tag != DT_NEEDED && tag != DT_RPATH && tag != DT_RUNPATH && tag != DT_SONAME &&
        tag != DT_FILTER && tag != DT_AUXILIARY)
      continue;
    const std::string_view text =
        strings->bytes.substr(std::min<size_t>(value, strings->bytes.size()));
    hash = combine(hash, tag + normalizer.text(text.substr(0, text.find('\0'))));
  }
  return hash;
}

class HostReader {
 public:
  HostReader(const ElfFile& elf, uint64_t whole, const Normalizer& normalizer)
      : image_(elf), normalizer_(normalizer), whole_(whole) {
    out_.binary.load = loader_settings(elf, image_, normalizer);
    out_.is_library = image_.section_named(".interp") == nullptr;
  }

  Host run() {
    const std::set<uint64_t> with_named_cases = name_catch2_cases(image_);
    for (const LinkedBinary::Piece& piece : image_.code) code_.push_back(read_code(image_, piece));
    const StartUp start_up(image_, code_, with_named_cases);
    Data data(image_, code_, normalizer_, start_up.understood);
    std::vector<std::vector<size_t>> uses(code_.size());
    for (size_t i = 0; i < code_.size(); ++i) {
      if (any(image_.code[i].names, measures_empty_table)) continue;
      for (const Reference& reference : code_[i].references) uses[i].push_back(data.add(reference));
    }
    std::vector<uint64_t> hashes(code_.size());
    for (const Unwinding& unwinding : unwinding_of(image_)) {
      const auto index = index_at(unwinding.function);
      if (!index) continue;
      hashes[*index] += unwinding.hash;
      unwound_.insert(unwinding.function);
      for (const uint64_t slot : unwinding.slots)
        uses[*index].push_back(data.add({Reference::Kind::Accesses, 0, slot}));
    }
    const auto exported = read_symbols(data);
    const std::vector<size_t> at_load = add_what_loading_reads(data);
    data.settle();

    for (size_t i = 0; i < code_.size(); ++i) {
      hashes[i] = combine(hashes[i], code_[i].understood ? code_[i].hash : whole_);
      for (const size_t handle : uses[i]) hashes[i] = combine(hashes[i], data.hash(handle));
    }
    start_up.pass_on(hashes);
    name_functions(hashes, start_up);
    out_.binary.load += start_up.understood.empty() ? 0 : 1;
    for (const auto& [name, handle] : exported) out_.exports[name].data = data.hash(handle);
    std::set<uint64_t> distinct;
    for (const size_t handle : at_load) distinct.insert(data.hash(handle));
    for (const uint64_t hash : distinct) out_.binary.load += hash;
    out_.words = std::move(data.words);
    return std::move(out_);
  }

 private:
  std::optional<size_t> index_at(uint64_t address) const {
    const LinkedBinary::Piece* piece = LinkedBinary::piece_at(image_.code, address);
    return piece == nullptr ? std::nullopt
                            : std::optional(static_cast<size_t>(piece - image_.code.data()));
  }

  // Returns the handles of the data that it exports.
  std::map<std::string, size_t> read_symbols(Data& data) {
    std::map<std::string, size_t> exported;
    for (const ElfFile::Symbol& symbol : image_.symbols) {
      const std::string name(symbol.name.substr(0, symbol.name.find('@')));
      if (!symbol.dynamic) {
        if (contains(symbol.name, "@") && !(symbol.defined && contains(symbol.name, "@@")))
          out_.from_system.insert(name);
      } else if (!symbol.defined) {
        if (symbol.binding != STB_WEAK) out_.imports.insert(name);
      } else if (const auto copy = image_.pointers.find(symbol.value);
                 copy != image_.pointers.end() && copy->second.type == R_X86_64_COPY) {
        out_.imports.insert(name);
      } else {
        out_.exports[name].weak = symbol.binding != STB_GLOBAL;
        if (symbol.binding == STB_GLOBAL) out_.binary.exports.insert(name);
        if (symbol.type == STT_OBJECT)
          exported[name] = data.add({Reference::Kind::Accesses, 0, symbol.value});
      }
    }
    return exported;
  }

  std::vector<size_t> add_what_loading_reads(Data& data) const {
    std::vector<size_t> handles;
    for (const ElfFile::Section& section : image_.sections) {
      if (section.name.ends_with("_array"))
        handles.push_back(data.add({Reference::Kind::Takes, 0, section.address}));
    }
    for (const size_t handle : data.add_unused()) handles.push_back(handle);
    return handles;
  }

  // Code that is jumped into is not entered, so it counts for the function that jumps.
  uint64_t with_borrowed_code(size_t index, const std::vector<uint64_t>& hashes) const {
    std::vector<size_t> found{index};
    uint64_t hash = 0;
    for (size_t next = 0; next < found.size(); ++next) {
      hash = combine(hash, hashes[found[next]]);
      for (const Reference& reference : code_[found[next]].references) {
        const auto other = index_at(reference.target);
        if (!other || std::find(found.begin(), found.end(), *other) != found.end()) continue;
        if (image_.code[*other].start != reference.target ||
            reference.kind == Reference::Kind::Accesses)
          found.push_back(*other);
      }
    }
    return hash;
  }

  void name_functions(const std::vector<uint64_t>& hashes, const StartUp& start_up) {
    std::vector<uint64_t> whole(hashes.size());
    for (size_t i = 0; i < code_.size(); ++i) {
      const auto& names = image_.code[i].names;
      if (!names.empty() && registers_kernels(names.front())) continue;
      const uint64_t hash = whole[i] = with_borrowed_code(i, hashes);
      for (const auto& [callee, constant] : code_[i].handed_over) whole[i] += constant;
      if (names.empty()) out_.binary.load += hash;
      for (const std::string_view name : names) {
        // Static functions of two files may share a name.
        std::string owner = evidence::normal_kernel_name(owner_of(name));
        out_.binary.functions[owner] += hash;
        for (const auto& [callee, constant] : code_[i].handed_over)
          out_.handed_over.emplace_back(evidence::normal_kernel_name(callee), owner, constant);
        const uint64_t start = image_.code[i].start;
        if (owner_of(name) == name)
          out_.binary.places.emplace_back(unwound_.contains(start) ? start : 0, std::move(owner));
      }
      for (const auto& [callee, constant] :
           names.empty() ? code_[i].handed_over : decltype(Code::handed_over)())
        out_.binary.load += constant;
    }
    if (const uint64_t rest = start_up.rest(whole); rest != 0 || !start_up.understood.empty())
      out_.binary.functions[evidence::kStartUp] = rest;
  }

  LinkedBinary image_;
  const Normalizer& normalizer_;
  uint64_t whole_;
  std::vector<Code> code_;
  std::set<uint64_t> unwound_;  // where the unwinder takes a function to start
  Host out_;
};

// A library may call these in place of the system's.
bool replaces_allocator(std::string_view name) {
  return is_one_of(name, "malloc calloc realloc free posix_memalign aligned_alloc") ||
         name.starts_with("_Zn") || name.starts_with("_Zd");
}

// A library's calls of its own weak function go to whichever binary defines that first. That is
// nearly always the same code, as for a template. If not, it counts for who entered the library's.
void add_overriders(std::vector<Host>& hosts) {
  std::map<std::string_view, std::set<uint64_t>> versions;
  std::vector<std::pair<std::string_view, uint64_t*>> replaceable;
  for (Host& host : hosts) {
    for (const auto& [name, symbol] : host.exports) {
      const auto function = host.binary.functions.find(evidence::normal_kernel_name(name));
      if (function == host.binary.functions.end()) continue;
      versions[name].insert(function->second);
      if (host.is_library && symbol.weak) replaceable.emplace_back(name, &function->second);
    }
  }
  for (const auto& [name, hash] : replaceable) {
    const uint64_t own = *hash;
    for (const uint64_t version : versions[name])
      *hash += version != own ? hash_of(name, version) : 0;
  }
}

}  // namespace

Host read_host(const ElfFile& elf, uint64_t whole, const Normalizer& normalizer) {
  try {
    // Elsewhere an address in the code cannot be told from a number.
    if (elf.machine() == EM_X86_64 && elf.position_independent() &&
        any(elf.sections(), [](auto& section) { return section.type == SHT_SYMTAB; }))
      return HostReader(elf, whole, normalizer).run();
  } catch (const Error&) {
    return {{"", whole}};
  }
  return {{"", whole}};
}

std::optional<uint64_t> settings_of_copy(const ElfFile& copy, const ElfFile& original,
                                         const Normalizer& normalizer) try {
  const auto contents = [](const ElfFile& elf) {
    std::map<uint64_t, std::string_view> by_address;
    for (const ElfFile::Section& section : elf.sections()) {
      if ((section.flags & SHF_ALLOC) != 0 && !holds_kernels(section.name) &&
          (section.type == SHT_PROGBITS || section.type == SHT_RELA))
        by_address[section.address] = section.bytes;
    }
    return by_address;
  };
  if (contents(copy) != contents(original)) return std::nullopt;
  return loader_settings(copy, LinkedBinary(copy), normalizer);
} catch (const Error&) {
  return std::nullopt;
}

void relate(std::vector<Host>& hosts) {
  add_overriders(hosts);
  std::map<std::string_view, size_t> exporters;  // that are not weak
  std::set<std::string_view> exported;
  std::set<std::string_view> imported;
  std::set<std::string_view> from_system;
  std::set<uint64_t> words;
  for (const Host& host : hosts) {
    for (const auto& [name, symbol] : host.exports) {
      exporters[name] += symbol.weak ? 0 : 1;
      exported.insert(name);
    }
    imported.insert(host.imports.begin(), host.imports.end());
    from_system.insert(host.from_system.begin(), host.from_system.end());
    words.insert(host.words.begin(), host.words.end());
  }
  for (Host& host : hosts) {
    uint64_t& load = host.binary.load;
    for (const auto& [name, symbol] : host.exports) {
      // It may be looked up by name, or take the place of another.
      if (words.contains(hash_of(name)) || replaces_allocator(name) ||
          (!symbol.weak && (exporters[name] > 1 || from_system.contains(name))))
        load += hash_of(name);
      if (symbol.data && (!symbol.weak || imported.contains(name)))
        load += hash_of(name, *symbol.data);
    }
    for (const std::string& name : host.imports) {
      if (!exported.contains(name) && !host.from_system.contains(name)) load += hash_of(name);
    }
    for (const auto& [callee, caller, constant] : host.handed_over) {
      const uint64_t hash = hash_of(caller, constant);
      bool found = only_aborts(callee);
      for (Host& other : hosts) {
        const auto function = other.binary.functions.find(callee);
        if (function == other.binary.functions.end() ||
            (&other != &host && !other.exports.contains(callee)))
          continue;
        function->second += hash;
        found = true;
      }
      if (!found) host.binary.functions[caller] += hash;
    }
  }
}

}  // namespace whittle::fingerprint
