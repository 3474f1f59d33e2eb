#include "library/patch/prologue.h"

#include <stdint.h>
#include <string.h>

enum { kLongest = 5, kFarthest = 40 };
// kOther may keep an argument. The last two are never moved.
enum Use { kFrame, kSpill, kAddress, kOther, kLocal, kBranch };

struct Form {
  unsigned char bytes[kLongest];
  unsigned char mask;  // the bits of the last of those bytes that may differ
  unsigned char known;
  unsigned char size;
  enum Use use;
};

// clang-format off
static const struct Form kForms[] = {
  {{0xF3, 0x0F, 0x1E, 0xFA}, 0, 4, 4, kFrame},        // endbr64
  {{0x55}, 0, 1, 1, kFrame}, {{0x53}, 0, 1, 1, kFrame},  // push %rbp, %rbx
  {{0x41, 0x54}, 3, 2, 2, kFrame},                    // push %r12 to %r15
  {{0x48, 0x89, 0xE5}, 0, 3, 3, kFrame},              // mov %rsp, %rbp
  {{0x48, 0x83, 0xEC}, 0, 3, 4, kFrame}, {{0x48, 0x81, 0xEC}, 0, 3, 7, kFrame},  // sub $N, %rsp
  {{0x48, 0x83, 0xC4}, 0, 3, 4, kFrame},              // add $-128, %rsp
  {{0x48, 0x89, 0x7D}, 0, 3, 4, kSpill}, {{0x89, 0x7D}, 0, 2, 3, kSpill},  // mov %rdi, N(%rbp)
  {{0x48, 0x89, 0xF8}, 0, 3, 3, kOther}, {{0x89, 0xF8}, 7, 2, 2, kOther},  // mov from %rdi
  {{0xB8}, 7, 1, 5, kOther}, {{0x90}, 0, 1, 1, kOther}, {{0x5D}, 0, 1, 1, kOther},  // mov $N; nop; pop
  {{0xF2, 0x0F, 0x11, 0x45}, 0, 4, 5, kOther}, {{0xF3, 0x0F, 0x11, 0x45}, 0, 4, 5, kOther},  // %xmm0
  {{0x50}, 0, 1, 1, kLocal},                          // push %rax
  {{0x64, 0x48, 0x8B, 0x04, 0x25}, 0, 5, 9, kLocal},  // the stack's canary is loaded,
  {{0x48, 0x89, 0x45}, 0, 3, 4, kLocal}, {{0x48, 0x89, 0x44, 0x24}, 0, 4, 5, kLocal},  // and stored
  {{0x48, 0x89, 0x84, 0x24}, 0, 4, 8, kLocal},
  {{0x31, 0xC0}, 0, 2, 2, kLocal},                    // xor %eax, %eax
  {{0x0F, 0xB6, 0x05}, 0, 3, 7, kLocal}, {{0x8A, 0x05}, 0, 2, 6, kLocal},  // a guard is loaded,
  {{0x0F, 0xB6, 0x00}, 0, 3, 3, kLocal}, {{0x0F, 0xB6, 0x03}, 0, 3, 3, kLocal},
  {{0x0F, 0xB6, 0x45, 0x00}, 0, 4, 4, kLocal}, {{0x80, 0x3D}, 0, 2, 7, kLocal},
  {{0x84, 0xC0}, 0, 2, 2, kLocal}, {{0x0F, 0x94, 0xC0}, 0, 3, 3, kLocal},  // and tested
  {{0x48, 0x8D, 0x05}, 0x38, 3, 7, kAddress}, {{0x4C, 0x8D, 0x05}, 0x38, 3, 7, kAddress},  // lea N(%rip)
  {{0x48, 0x8B, 0x05}, 0x38, 3, 7, kAddress}, {{0x4C, 0x8B, 0x05}, 0x38, 3, 7, kAddress},  // mov N(%rip)
  {{0x48, 0x89, 0xC7}, 0x38, 3, 3, kLocal}, {{0x4C, 0x89, 0xC7}, 0x38, 3, 3, kLocal},  // mov to %rdi
  {{0x74}, 1, 1, 2, kBranch}, {{0x0F, 0x84}, 1, 2, 6, kBranch}};  // je, jne
// clang-format on

static const struct Form* form_of(const unsigned char* code) {
  for (const struct Form* form = kForms; form < kForms + sizeof kForms / sizeof *kForms; ++form) {
    const size_t last = form->known - 1U;
    size_t same = 0;
    while (same < last && code[same] == form->bytes[same]) ++same;
    if (same == last && (code[last] & ~form->mask) == form->bytes[last]) return form;
  }
  return NULL;
}

// Any bytes that could be such a jump count.
static bool jumps_to(const unsigned char* entry, size_t size, size_t place) {
  for (size_t at = place + 1; at + 2 <= size; ++at) {
    const bool is_short = entry[at] == 0xEB || (entry[at] & 0xF0U) == 0x70;
    const bool is_near =
        entry[at] == 0xE9 || ((entry[at] & 0xF0U) == 0x80 && entry[at - 1] == 0x0F);
    int32_t distance = (int)(entry[at + 1] ^ 0x80U) - 0x80;
    if (!is_short && (!is_near || at + 5 > size)) continue;
    if (is_near) memcpy(&distance, entry + at + 1, sizeof distance);
    const int64_t target = (int64_t)at + (is_near ? 5 : 2) + distance;
    if (target == (int64_t)place) return true;
  }
  return false;
}

size_t movable_length(const unsigned char* entry, size_t size, size_t least) {
  size_t length = 0;
  while (length < least) {
    const struct Form* form = length + 2 <= size ? form_of(entry + length) : NULL;
    if (form == NULL || form->use >= kLocal) return 0;
    // No loop starts where a frame is set up.
    if (length > 0 && form->use > kSpill && jumps_to(entry, size, length)) return 0;
    length += form->size;
  }
  return length < size ? length : 0;
}

bool saves_a_register(const unsigned char* entry) {
  if (memcmp(entry, kForms[0].bytes, kForms[0].size) == 0) entry += kForms[0].size;
  return entry[0] == 0x55 || entry[0] == 0x53 || (entry[0] == 0x41 && (entry[1] & 0xFCU) == 0x54);
}

void move_instructions(unsigned char* to, const unsigned char* entry, size_t length) {
  memcpy(to, entry, length);
  for (size_t at = 0; at < length;) {
    const struct Form* form = form_of(entry + at);
    at += form->size;
    if (form->use != kAddress) continue;
    int32_t offset = 0;
    memcpy(&offset, entry + at - sizeof offset, sizeof offset);
    offset += (int32_t)(entry - to);
    memcpy(to + at - sizeof offset, &offset, sizeof offset);
  }
}

struct Path {
  const unsigned char* entry;
  const unsigned char* first;
  size_t size;
  size_t goal;
  unsigned char* slot;
};

// The registers of the arguments do not outlive a call.
static bool leads_to_call(const struct Path* path, size_t at, int steps, bool unoptimised) {
  if (steps == 0 || at + kLongest > path->size) return false;
  unsigned char code[kLongest];
  for (size_t i = 0; i < kLongest; ++i)
    code[i] = at + i < kLongest ? path->first[at + i] : path->entry[at + i];
  if (code[0] == 0xE8 || (code[0] == 0xFF && code[1] == 0x15))
    return at + (code[0] == 0xE8 ? 5 : 6) == path->goal && (*path->slot == 0 || unoptimised);
  const struct Form* form = form_of(code);
  if (form == NULL || form->use == kOther || at + form->size > path->size) return false;
  if (form->use == kSpill) {
    if (*path->slot != 0 || (*path->slot = code[form->size - 1]) == 0) return false;
  }
  unoptimised = unoptimised || (code[0] == 0x0F && code[1] == 0x94);
  const size_t next = at + form->size;
  if (form->use == kBranch && at >= kLongest) {
    int32_t distance = (int)(code[1] ^ 0x80U) - 0x80;
    if (form->size > 2) memcpy(&distance, path->entry + next - 4, sizeof distance);
    if (distance > 0 && leads_to_call(path, next + (size_t)distance, steps - 1, unoptimised))
      return true;
  }
  return leads_to_call(path, next, steps - 1, unoptimised);
}

bool drops_its_arguments(const unsigned char* entry, const unsigned char* first, size_t size,
                         const unsigned char* after, unsigned char* slot) {
  *slot = 0;
  return leads_to_call(&(struct Path){entry, first, size, (size_t)(after - entry), slot}, 0,
                       kFarthest, false);
}

bool may_use_slot(const unsigned char* from, const unsigned char* to, unsigned char slot) {
  if (slot == 0) return false;
  for (const unsigned char* at = from; at + 1 < to; ++at) {
    if ((at[0] & 0xC7U) == 0x45 && at[1] == slot) return true;  // N(%rbp)
  }
  return to <= from;
}
