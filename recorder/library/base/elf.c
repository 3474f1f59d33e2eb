#include "library/base/elf.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { kMachine = EM_X86_64 };
#else
enum { kMachine = EM_AARCH64 };
#endif

struct MappedElf map_elf(const char* path) {
  struct MappedElf elf = {0};
  struct stat info;
  const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return elf;
  void* bytes = fstat(fd, &info) == 0 && S_ISREG(info.st_mode)
                    ? mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                    : MAP_FAILED;
  close(fd);
  if (bytes == MAP_FAILED) return elf;
  elf.bytes = bytes;
  elf.size = (size_t)info.st_size;
  const ElfW(Ehdr)* header = bytes;
  if (elf.size >= sizeof *header && memcmp(bytes, ELFMAG, SELFMAG) == 0 &&
      header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == kMachine &&
      elf_bytes(&elf, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr))) != NULL) {
    elf.segments = (const ElfW(Phdr)*)(elf.bytes + header->e_phoff);
    elf.count = header->e_phnum;
  }
  return elf;
}

void unmap_elf(const struct MappedElf* elf) {
  if (elf->bytes != NULL) munmap((void*)elf->bytes, elf->size);
}

const void* elf_bytes(const struct MappedElf* elf, uint64_t offset, uint64_t size) {
  return offset <= elf->size && size <= elf->size - offset ? elf->bytes + offset : NULL;
}

const ElfW(Shdr) * sections_of(const struct MappedElf* elf, size_t* count) {
  const ElfW(Ehdr)* header = (const ElfW(Ehdr)*)elf->bytes;
  const ElfW(Shdr)* sections =
      elf->segments == NULL ? NULL
                            : elf_bytes(elf, header->e_shoff, header->e_shnum * sizeof *sections);
  *count = sections != NULL ? header->e_shnum : 0;
  return sections;
}

const ElfW(Phdr) * segments_of(const struct link_map* object, size_t* count) {
  // A program that was linked for a fixed address, as Debian's Python is.
  if (object->l_addr == 0 && object->l_name[0] == '\0') {
    *count = getauxval(AT_PHNUM);
    return (const ElfW(Phdr)*)getauxval(AT_PHDR);
  }
  const ElfW(Ehdr)* header = (const ElfW(Ehdr)*)object->l_addr;
  unsigned char resident = 0;
  if (header == NULL || mincore((void*)header, 1, &resident) != 0 ||
      memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
    return NULL;
  *count = header->e_phnum;
  return (const ElfW(Phdr)*)(object->l_addr + header->e_phoff);
}

const ElfW(Dyn) * dynamic_entry(const struct link_map* object, int64_t tag) {
  for (const ElfW(Dyn)* entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry;
  }
  return NULL;
}

bool has_dynamic_flag(const struct link_map* object, uint64_t flag) {
  const ElfW(Dyn)* flags = dynamic_entry(object, DT_FLAGS);
  return flags != NULL && (flags->d_un.d_val & flag) != 0;
}
