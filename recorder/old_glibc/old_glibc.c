// Lets a program that is linked against a new glibc start on 2.28, as in RHEL 8 and manylinux_2_28.
//
// A linker binds each call to the newest version of its symbol, and glibc 2.34 gave a new version
// to all that it took over from libpthread and libdl. So a call of dlopen() asks for GLIBC_2.34,
// though the same function is still there under its first version. cmake/old_glibc.cmake sends each
// such call to a __wrap_ function here, which asks for the old one. That reaches the calls inside
// libstdc++'s archive too, and needs no second toolchain.
#include <elf.h>
#include <link.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#define FIRST_VERSION "GLIBC_2.2.5"
enum { kStatLayout = 1 };
#else
#define FIRST_VERSION "GLIBC_2.17"
enum { kStatLayout = 0 };
#endif

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// Each of these takes up to four integers or pointers, and returns one or nothing.
typedef uintptr_t Word;
#define DECLARE_OLD(name)                          \
  Word old_##name(Word a, Word b, Word c, Word d); \
  __asm__(".symver old_" #name ", " #name "@" FIRST_VERSION);
#define MOVED(name) \
  DECLARE_OLD(name) \
  Word __wrap_##name(Word a, Word b, Word c, Word d) { return old_##name(a, b, c, d); }
// Before 2.33 these were macros for a function that also takes the version of `struct stat`.
#define STAT(name, old) \
  DECLARE_OLD(old)      \
  Word __wrap_##name(Word file, Word out) { return old_##old(kStatLayout, file, out, 0); }
#include "symbols.def"

Word old_dlinfo(Word object, Word request, Word out);
#if defined(__x86_64__)
__asm__(".symver old_dlinfo, dlinfo@GLIBC_2.3.3");
#else
__asm__(".symver old_dlinfo, dlinfo@" FIRST_VERSION);
#endif
Word __wrap_dlinfo(Word object, Word request, Word out) { return old_dlinfo(object, request, out); }

#ifndef WHITTLE_NO_PROGRAM

// libstdc++ then always counts its references atomically.
char __wrap___libc_single_threaded;

// As <dlfcn.h> has it on 64-bit x86 and Arm.
struct FoundObject {
  uint64_t flags;
  Word start;
  Word end;
  void* link_map;
  Word eh_frame;
};

static int find_in(struct dl_phdr_info* object, size_t size, void* data) {
  (void)size;
  struct FoundObject* found = data;
  int holds = 0;
  found->eh_frame = 0;
  for (const ElfW(Phdr)* segment = object->dlpi_phdr;
       segment < object->dlpi_phdr + object->dlpi_phnum; ++segment) {
    const Word start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_GNU_EH_FRAME) found->eh_frame = start;
    if (segment->p_type == PT_LOAD && found->start - start < segment->p_memsz) holds = 1;
  }
  return holds;
}

// libgcc asks this for the tables by which an exception unwinds, and reads only `eh_frame`.
int __wrap__dl_find_object(void* address, struct FoundObject* found) {
  *found = (struct FoundObject){.start = (Word)address, .end = (Word)address + 1};
  return dl_iterate_phdr(find_in, found) != 0 ? 0 : -1;
}

typedef void Initialiser(int argc, char** argv, char** environment);
extern Initialiser* __init_array_start[];
extern Initialiser* __init_array_end[];

static void initialise(int argc, char** argv, char** environment) {
  for (size_t i = 0; i < (size_t)(__init_array_end - __init_array_start); ++i)
    __init_array_start[i](argc, argv, environment);
}

int old_start(void* main, int argc, char** argv, Initialiser* first, void* last, void* linkers_last,
              void* stack);
__asm__(".symver old_start, __libc_start_main@" FIRST_VERSION);

// A new start-up file leaves the constructors to glibc, and an old glibc leaves them to it.
int __wrap___libc_start_main(void* main, int argc, char** argv, Initialiser* first, void* last,
                             void* linkers_last, void* stack) {
  return old_start(main, argc, argv, first != NULL ? first : initialise, last, linkers_last, stack);
}

#endif

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
