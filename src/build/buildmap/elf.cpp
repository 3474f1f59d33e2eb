#include "build/buildmap/elf.h"

#include <fmt/core.h>
#include <gelf.h>

#include <cstring>

#include "base/error.h"
#include "recorder/binary_id.h"

namespace whittle::buildmap {
namespace {

void need(bool sound) {
  if (!sound) throw Error("the ELF data is damaged");
}

Elf* open_image(std::string_view image) {
  static const bool ready = elf_version(EV_CURRENT) != EV_NONE;
  if (!image.starts_with("\177ELF")) throw Error("it is not an ELF file");
  need(ready);
  // libelf only reads an image that it is given for reading.
  return elf_memory(const_cast<char*>(image.data()), image.size());
}

}  // namespace

ElfFile::ElfFile(std::string_view image) : image_(image), elf_(open_image(image), elf_end) {
  GElf_Ehdr header;
  size_t sections = 0;
  need(elf_ && gelf_getehdr(elf_.get(), &header) != nullptr &&
       elf_getshdrnum(elf_.get(), &sections) == 0);
  type_ = header.e_type;
  machine_ = header.e_machine;
  // libelf shows a file whose section table was cut off as one with no sections.
  need(sections > 0 || linked());
}

bool ElfFile::relocatable() const { return type_ == ET_REL; }
bool ElfFile::position_independent() const { return type_ == ET_DYN; }
bool ElfFile::linked() const { return type_ == ET_DYN || type_ == ET_EXEC; }

std::string_view ElfFile::slice(uint64_t offset, uint64_t size) const {
  need(offset <= image_.size() && size <= image_.size() - offset);
  return image_.substr(offset, size);
}

std::vector<ElfFile::Section> ElfFile::sections() const {
  size_t names = 0;
  need(elf_getshdrstrndx(elf_.get(), &names) == 0);
  std::vector<Section> all;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    need(gelf_getshdr(section, &header) != nullptr);
    const char* name = elf_strptr(elf_.get(), names, header.sh_name);
    need(name != nullptr);
    all.push_back(
        {name, header.sh_type == SHT_NOBITS ? "" : slice(header.sh_offset, header.sh_size),
         header.sh_type, header.sh_flags, header.sh_addr, header.sh_size, header.sh_info});
  }
  return all;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  std::vector<Symbol> all;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    need(gelf_getshdr(section, &header) != nullptr);
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    const size_t size = gelf_fsize(elf_.get(), ELF_T_SYM, 1, EV_CURRENT);
    need(size != 0 && slice(header.sh_offset, header.sh_size).size() % size == 0);
    Elf_Data* data = elf_getdata(section, nullptr);
    need(data != nullptr);
    for (size_t i = 1; i < header.sh_size / size; ++i) {
      GElf_Sym symbol;
      need(gelf_getsym(data, static_cast<int>(i), &symbol) != nullptr);
      const char* name = elf_strptr(elf_.get(), header.sh_link, symbol.st_name);
      need(name != nullptr);
      all.push_back({name, GELF_ST_TYPE(symbol.st_info) == STT_FUNC, symbol.st_shndx != SHN_UNDEF,
                     symbol.st_other, static_cast<uint8_t>(GELF_ST_TYPE(symbol.st_info)),
                     static_cast<uint8_t>(GELF_ST_BIND(symbol.st_info)),
                     header.sh_type == SHT_DYNSYM, symbol.st_shndx, symbol.st_value,
                     symbol.st_size});
    }
  }
  return all;
}

std::vector<ElfFile::Relocation> ElfFile::relocations() const {
  std::vector<Relocation> all;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    GElf_Shdr table;
    need(gelf_getshdr(section, &header) != nullptr);
    if (header.sh_type != SHT_RELA && header.sh_type != SHT_REL) continue;
    Elf_Scn* symbols = elf_getscn(elf_.get(), header.sh_link);
    need(gelf_getshdr(symbols, &table) != nullptr);
    Elf_Data* names = elf_getdata(symbols, nullptr);
    const size_t size = header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (auto rest = slice(header.sh_offset, header.sh_size); rest.size() >= size;
         rest.remove_prefix(size)) {
      Elf64_Rela entry{};
      std::memcpy(&entry, rest.data(), size);
      Relocation& out = all.emplace_back(Relocation{
          elf_ndxscn(section) - 1, entry.r_offset,
          static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info)), "", std::nullopt, entry.r_addend});
      if (ELF64_R_SYM(entry.r_info) == 0) continue;
      GElf_Sym symbol;
      need(gelf_getsym(names, static_cast<int>(ELF64_R_SYM(entry.r_info)), &symbol) != nullptr);
      const char* name = elf_strptr(elf_.get(), table.sh_link, symbol.st_name);
      need(name != nullptr);
      out.symbol = name;
      if (symbol.st_shndx != SHN_UNDEF) out.value = symbol.st_value;
    }
  }
  return all;
}

std::vector<std::pair<uint32_t, uint32_t>> ElfFile::segments() const {
  std::vector<std::pair<uint32_t, uint32_t>> all;
  for (GElf_Phdr header;
       gelf_getphdr(elf_.get(), static_cast<int>(all.size()), &header) != nullptr;)
    all.emplace_back(header.p_type, header.p_flags);
  return all;
}

Strings ElfFile::identities() const {
  size_t count = 0;
  need(elf_getphdrnum(elf_.get(), &count) == 0);
  Strings ids;
  bool hashed = false;
  for (size_t i = 0; i < count; ++i) {
    GElf_Phdr header;
    need(gelf_getphdr(elf_.get(), static_cast<int>(i), &header) != nullptr);
    const std::string_view bytes = slice(header.p_offset, header.p_filesz);
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    if (header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0 && !hashed) {
      ids.push_back(
          fmt::format("code:{:016x}", whittle_code_id(data, bytes.size(), header.p_offset)));
      hashed = true;
    }
    const unsigned char* id = nullptr;
    const size_t length = header.p_type == PT_NOTE ? whittle_build_id(data, bytes.size(), &id) : 0;
    if (length > 0) ids.emplace_back("build:");
    for (size_t at = 0; at < length; ++at) ids.back() += fmt::format("{:02x}", id[at]);
  }
  return ids;
}

}  // namespace whittle::buildmap
