#include "build/fingerprint/device.h"

#include <elf.h>

#include "base/bytes.h"
#include "build/buildmap/elf.h"
#include "evidence/kernel_name.h"

namespace whittle::fingerprint {
namespace {

using buildmap::ElfFile;
using Table = evidence::Fingerprints::Table;

// `own` is by the symbols as the image spells them. A kernel that may start another takes all.
Table with_shared(const std::map<std::string_view, uint64_t>& own, uint64_t shared, bool nested) {
  for (const auto& [name, hash] : own) shared += nested ? hash : 0;
  Table table;
  for (const auto& [name, hash] : own)
    table[evidence::normal_kernel_name(name)] += combine(hash, shared);
  return table;
}

// One of a kernel's attributes starts with the number of a symbol, which moves with every other.
uint64_t attributes_in(std::string_view bytes) {
  constexpr uint64_t kSized = 4;
  constexpr uint64_t kParameterBank = 0x0A;
  uint64_t hash = 0;
  for (ByteReader in(bytes); !in.done();) {
    const uint64_t format = in.fixed(1);
    const uint64_t attribute = in.fixed(1);
    const uint64_t value = in.fixed(2);
    ByteReader payload(format == kSized ? in.take(value) : "");
    if (attribute == kParameterBank) payload.take(4);
    hash = hash_of(payload.rest(), combine(hash, attribute << 16U | value));
  }
  return hash;
}

Table cubin_kernels(std::string_view bytes, const Normalizer& normalizer) {
  constexpr unsigned kEntryPoint = 0x10;
  const ElfFile elf(bytes);
  const auto sections = elf.sections();
  std::map<std::string_view, uint64_t> own;
  uint64_t shared = 0;
  bool nested = false;
  for (const ElfFile::Symbol& symbol : elf.symbols()) {
    if (symbol.function && symbol.defined && (symbol.other & kEntryPoint) != 0) own[symbol.name];
    nested = nested || contains(symbol.name, "LaunchDevice");
  }
  // A kernel's sections end in its name.
  const auto owner = [&](std::string_view section) -> uint64_t* {
    if (contains(section, "debug") ||
        is_one_of(section,
                  ".shstrtab .strtab .symtab .symtab_shndx .nv.info .nv.callgraph .nv.prototype") ||
        section.starts_with(".note") || section.starts_with(".nv.merc") ||
        section.starts_with(".nv.capmerc"))
      return nullptr;
    for (size_t dot = 0; (dot = section.find('.', dot + 1)) != std::string_view::npos;) {
      if (const auto found = own.find(section.substr(dot + 1)); found != own.end())
        return &found->second;
    }
    return &shared;
  };
  for (const ElfFile::Section& section : sections) {
    uint64_t* hash =
        section.type == SHT_RELA || section.type == SHT_REL ? nullptr : owner(section.name);
    if (hash == nullptr) continue;
    const bool text = section.name.starts_with(".text.");
    *hash += combine(section.bytes.empty() ? section.size : hash_of(section.name.substr(0, 9)),
                     section.name.starts_with(".nv.info.") ? attributes_in(section.bytes)
                     : text ? combine(hash_of(section.bytes), section.info >> 24U)
                            : normalizer.text(section.bytes));
  }
  for (const ElfFile::Relocation& relocation : elf.relocations()) {
    if (uint64_t* hash = owner(sections.at(relocation.section).name))
      *hash += combine(normalizer.name(relocation.symbol),
                       relocation.place << 8U ^ relocation.type ^
                           static_cast<uint64_t>(relocation.addend) << 32U);
  }
  return with_shared(own, shared, nested);
}

// Labels and frames are numbered by their function's place in the file.
uint64_t ptx_line(std::string_view line, uint64_t hash, const Normalizer& normalizer) {
  if (line.find('_') == std::string_view::npos) return hash_of(line, hash);  // as most are
  while (!line.empty()) {
    size_t size = 0;
    while (size < line.size() && is_word(line[size])) ++size;
    const std::string_view word = line.substr(0, std::max<size_t>(size, 1));
    line.remove_prefix(word.size());
    hash = word.starts_with("L__BB")           ? stable_hash(word.substr(word.rfind('_')), hash)
           : word.starts_with("__local_depot") ? hash
           : word.starts_with("_Z")            ? combine(hash, normalizer.name(word))
                                               : stable_hash(word, hash);
  }
  return hash;
}

Table ptx_kernels(std::string_view text, const Normalizer& normalizer) {
  std::map<std::string_view, uint64_t> own;
  uint64_t shared = 0;
  uint64_t* hash = &shared;
  for (const std::string_view raw : lines_of(text.substr(0, text.find('\0')))) {
    const std::string_view line = trim(raw);
    if (line.starts_with(".section") && contains(line, ".debug")) break;
    if (line.empty() || line.starts_with("//") || line.starts_with(".file") ||
        (line.starts_with(".loc") && !line.starts_with(".local")))
      continue;
    const size_t entry = hash == &shared && !line.starts_with(".extern") ? line.find(".entry ")
                                                                         : std::string_view::npos;
    if (entry != std::string_view::npos) {
      const std::string_view name = trim(line.substr(entry + 7));
      hash = &own[name.substr(0, name.find('('))];
    }
    *hash = ptx_line(line, *hash, normalizer);
    if (raw == "}" || raw == ";") hash = &shared;
  }
  return with_shared(own, shared, contains(text, "LaunchDevice"));
}

// Launch bounds and the layout of the arguments are in a note.
void add_metadata(std::string_view notes, std::map<std::string_view, uint64_t>& own) {
  constexpr uint64_t kMetadata = 32;
  for (ByteReader in(notes); !in.done();) {
    const uint64_t name_size = in.fixed(4);
    const uint64_t size = in.fixed(4);
    const uint64_t type = in.fixed(4);
    in.take((name_size + 3) / 4 * 4);
    const std::string_view body = in.take((size + 3) / 4 * 4).substr(0, size);
    const Json metadata = type == kMetadata ? Json::from_msgpack(body, true, false) : Json();
    if (metadata.is_discarded()) throw Error("a code object's metadata is damaged");
    for (const Json& kernel :
         metadata.is_object() ? metadata.value("amdhsa.kernels", Json()) : Json()) {
      const auto found = kernel.is_object() ? own.find(kernel.value(".name", Json()).is_string()
                                                           ? kernel.at(".name").get<std::string>()
                                                           : "")
                                            : own.end();
      if (found != own.end())
        found->second += hash_of(kernel.dump(-1, ' ', false, Json::error_handler_t::replace));
    }
  }
}

Table amd_kernels(std::string_view bytes, const Normalizer& normalizer) {
  const ElfFile elf(bytes);
  const auto sections = elf.sections();
  const auto symbols = elf.symbols();
  std::map<std::string_view, uint64_t> own;
  std::map<size_t, std::vector<const ElfFile::Symbol*>> claimed;  // by section
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.defined && symbol.name.ends_with(".kd"))
      own[symbol.name.substr(0, symbol.name.size() - 3)];
  }
  for (const ElfFile::Symbol& symbol : symbols) {
    if (symbol.dynamic != any(sections, [](auto& section) { return section.type == SHT_SYMTAB; }) &&
        (own.contains(symbol.name) || symbol.name.ends_with(".kd")))
      claimed[symbol.section - 1].push_back(&symbol);
  }
  uint64_t shared = 0;
  for (size_t i = 0; i < sections.size(); ++i) {
    const ElfFile::Section& section = sections[i];
    if (section.type == SHT_NOTE) add_metadata(section.bytes, own);
    if (section.type == SHT_NOBITS) shared += section.size;
    if (section.type != SHT_PROGBITS || (section.flags & SHF_ALLOC) == 0 ||
        section.name == ".eh_frame")
      continue;
    std::sort(claimed[i].begin(), claimed[i].end(),
              [](auto* a, auto* b) { return a->value < b->value; });
    ByteReader in(section.bytes);
    const auto share = [&](std::string_view part) {
      // Between kernels there are only s_nop, s_code_end and zeros.
      if (part.find_first_not_of(std::string_view("\0\x80\x9f\xbf", 4)) != std::string_view::npos ||
          claimed[i].empty())
        shared = combine(shared, normalizer.text(part));
    };
    for (const ElfFile::Symbol* symbol : claimed[i]) {
      share(in.take(symbol->value - section.address - (section.bytes.size() - in.rest().size())));
      std::string part(in.take(symbol->size));
      const bool descriptor = symbol->name.ends_with(".kd");
      if (descriptor && part.size() >= 24) part.erase(16, 8);  // how far its code is
      own[symbol->name.substr(0, symbol->name.size() - (descriptor ? 3 : 0))] += hash_of(part);
    }
    share(in.rest());
  }
  for (const ElfFile::Relocation& relocation : elf.relocations())
    shared = combine(shared,
                     normalizer.name(relocation.symbol) + static_cast<uint64_t>(relocation.addend));
  return with_shared(own, shared, false);
}

}  // namespace

Table kernels_in(const buildmap::DeviceImage& image, const Normalizer& normalizer) {
  using Kind = buildmap::DeviceImage::Kind;
  std::string plain;
  const std::string_view bytes = image.unpack(plain);
  return image.kind == Kind::Cubin ? cubin_kernels(bytes, normalizer)
         : image.kind == Kind::Ptx ? ptx_kernels(bytes, normalizer)
                                   : amd_kernels(bytes, normalizer);
}

}  // namespace whittle::fingerprint
