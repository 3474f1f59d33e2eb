#include "build/fingerprint/data.h"

#include <elf.h>

#include <algorithm>

#include "base/bytes.h"
#include "evidence/kernel_name.h"

namespace whittle::fingerprint {
namespace {

using Use = Reference::Kind;

constexpr uint64_t kIndexSlack = 16;  // `table[i - 1]` may be compiled as an address before `table`

// What the loader, the unwinder or a GPU runtime reads. Each is accounted for elsewhere.
bool is_machinery(const ElfFile::Section& section) {
  const bool content = section.type == SHT_PROGBITS || section.type == SHT_NOBITS ||
                       section.type == SHT_INIT_ARRAY || section.type == SHT_FINI_ARRAY ||
                       section.type == SHT_PREINIT_ARRAY;
  return !content || holds_kernels(section.name) ||
         is_one_of(section.name,
                   ".eh_frame .eh_frame_hdr .sframe .gcc_except_table .nvFatBinSegment "
                   ".hipFatBinSegment __nv_module_id __nv_relfatbin");
}

// A list that the linker gathers is walked from its start, whatever the symbols in it say.
bool is_list(const ElfFile::Section& section) {
  return !section.name.starts_with('.') || section.name.ends_with("_array");
}

// The length of the text that `bytes` starts with, if a NUL ends it; else 0.
size_t text_length(std::string_view bytes) {
  const auto* end = std::find_if(bytes.begin(), bytes.end(), [](char c) {
    return static_cast<uint8_t>(c) < ' ' && !is_space(c) && c != '\x1b';
  });
  return end != bytes.end() && *end == '\0' ? static_cast<size_t>(end - bytes.begin()) : 0;
}

// The bytes of the wide text that `bytes` starts with. Only Latin UTF-16 can be told from other
// data.
size_t wide_length(std::string_view bytes) {
  size_t longest = 0;
  for (const auto& [width, highest] : {std::pair{2U, 0xffU}, {4U, 0x10ffffU}}) {
    size_t length = 0;
    for (ByteReader in(bytes); in.rest().size() >= width && in.fixed(width) - 1 < highest;)
      length += width;
    if (length > width) longest = std::max(longest, length);
  }
  return longest;
}

}  // namespace

bool registers_kernels(std::string_view symbol) {
  for (const std::string_view part :
       {"__cudaRegisterAll", "__nv_cudaEntityRegisterCallback", "__cudaUnregisterBinaryUtil",
        "__cuda_module_", "__cuda_register_globals", "__hip_module_", "__hip_register_globals"}) {
    if (contains(symbol, part)) return true;
  }
  return false;
}

Data::Data(const LinkedBinary& image, const std::vector<Code>& code, const Normalizer& normalizer,
           const std::set<uint64_t>& unlisted)
    : image_(image), code_(code), normalizer_(normalizer), unlisted_(unlisted) {
  for (const LinkedBinary::Piece& object : image.objects) taken_.push_back(object.start);
  for (const ElfFile::Section& section : image.sections)
    taken_.push_back(section.address + section.size);
  for (const auto& [place, pointer] : image.pointers) taken_.push_back(pointer.value.value_or(0));
  for (const Code& each : code) {
    for (const Reference& reference : each.references)
      (reference.kind == Use::Takes ? taken_ : accessed_).push_back(reference.target);
  }
  accessed_.insert(accessed_.end(), taken_.begin(), taken_.end());
  std::sort(taken_.begin(), taken_.end());
  std::sort(accessed_.begin(), accessed_.end());
}

uint64_t Data::next_after(const std::vector<uint64_t>& borders, uint64_t address) const {
  return *std::upper_bound(borders.begin(), borders.end(), address);  // its section's end is one
}

size_t Data::leaf(uint64_t hash) {
  nodes_.push_back({hash});
  return nodes_.size() - 1;
}

uint64_t Data::name_of_code(uint64_t address) const {
  const LinkedBinary::Piece* piece = LinkedBinary::piece_at(image_.code, address);
  if (piece == nullptr) return 0;
  return combine(piece->names.empty() ? code_[static_cast<size_t>(piece - image_.code.data())].hash
                                      : normalizer_.name(piece->names.front()),
                 address - piece->start);
}

size_t Data::add(const Reference& reference) {
  const uint64_t target = reference.target;
  const ElfFile::Section* section = image_.section_at(target);
  if (section == nullptr || is_machinery(*section)) return leaf(0);
  if (const auto slot = image_.slot_of_stub(target)) return add_span({*slot, *slot + 8});
  if ((section->flags & SHF_EXECINSTR) != 0) return leaf(name_of_code(target));
  if (section->name.starts_with(".got")) return add_span({target, target + 8});
  if (is_list(*section)) return add_span({section->address, section->address + section->size});
  Node node;
  const LinkedBinary::Piece* object = LinkedBinary::piece_at(image_.objects, target);
  if (object == nullptr) {
    node = {0, {add_unnamed(reference)}};
  } else {
    node = {combine(1, target - object->start), {add_span({object->start, object->end})}};
  }
  // Two variables may start out equal, and a constant's name is only a count.
  if (object != nullptr && (section->flags & SHF_WRITE) != 0)
    node.hash = combine(node.hash, normalizer_.name(object->names.front()));
  // Nothing is indexed from a vtable or a type's description.
  const bool exact = object != nullptr
                         ? (object->start == target && object->end - target > kIndexSlack) ||
                               object->names.front().starts_with("_ZT")
                         : text_length(image_.bytes_from(target)) > kIndexSlack;
  if (const LinkedBinary::Piece* next =
          reference.kind == Use::Takes && !exact && !section->bytes.empty()
              ? LinkedBinary::piece_at(image_.objects, target + kIndexSlack)
              : nullptr;
      next != nullptr && next != object && next->end - next->start > kIndexSlack &&
      !next->names.front().starts_with("_ZT"))
    node.parts.push_back(add_span({next->start, next->end}));
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

size_t Data::add_unnamed(const Reference& reference) {
  const uint64_t start = reference.target;
  if (reference.kind == Use::Accesses)
    return add_span({start, std::max(next_after(accessed_, start), start + reference.width)});
  const Span span{start, next_after(taken_, start)};
  if (const auto table = add_offsets(span)) return *table;
  // Another string may be this one's tail.
  const std::string_view bytes = image_.bytes_from(start);
  const size_t length = text_length(bytes);
  const size_t wide = wide_length(bytes);
  const uint64_t end = next_after(taken_, start + std::max(length, wide == 0 ? 0 : wide - 1));
  const auto pointer = image_.pointers.lower_bound(start);
  if (length == 0 || wide > 0 || (pointer != image_.pointers.end() && pointer->first < end))
    return add_span({start, end});
  // What follows the NUL may be more of this string, or another that is used in a way not seen.
  const size_t text = add_span({start, start + length + 1});
  std::string_view rest = bytes.substr(0, end - start).substr(length);
  rest = rest.substr(0, rest.find_last_not_of('\0') + 1);
  if (rest.empty()) return text;
  // A long text is aligned, so the zeros before it come and go with each edit above.
  constexpr size_t kLongText = 32;
  if (const size_t zeros = rest.find_first_not_of('\0');
      zeros <= 8 && (start + length + zeros) % 8 == 0 && rest.size() - zeros >= kLongText - 1)
    rest.remove_prefix(zeros);
  nodes_.push_back({normalizer_.text(rest), {text}});
  return nodes_.size() - 1;
}

// A table of offsets from its own start: a switch's to its code, or to strings.
std::optional<size_t> Data::add_offsets(Span span) {
  Node node;
  uint64_t end = span.first;
  for (ByteReader in(image_.bytes_from(end).substr(0, span.second - end));
       end % 4 == 0 && in.rest().size() >= 4; end += 4) {
    const auto offset = static_cast<int32_t>(in.fixed(4));
    const uint64_t target = span.first + offset;
    if (LinkedBinary::piece_at(image_.code, target) != nullptr && offset < 0 &&
        node.parts.empty()) {
      node.hash = combine(node.hash, name_of_code(target));
      continue;
    }
    const std::string_view before = image_.bytes_from(target - 1);
    const size_t length = before.starts_with('\0') && offset < 0 && node.hash == 0
                              ? text_length(before.substr(1))
                              : 0;
    if (length == 0) break;
    node.parts.push_back(add_span({target, target + length + 1}));
  }
  if (end - span.first < 12) return std::nullopt;
  spans_.try_emplace({span.first, end}, nodes_.size());
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

size_t Data::add_span(Span span) {
  const auto [known, inserted] = spans_.try_emplace(span, nodes_.size());
  if (inserted) pending_.emplace_back(span, leaf(0));
  return known->second;
}

void Data::read_span(Span span, size_t index) {
  const auto [start, end] = span;
  const ElfFile::Section* section = image_.section_at(start);
  const LinkedBinary::Piece* object = LinkedBinary::piece_at(image_.objects, start);
  std::string bytes(image_.bytes_from(start).substr(0, end - start));
  Node node{object != nullptr && !is_list(*section) ? end - start : 0};
  for (auto at = image_.pointers.lower_bound(start); at != image_.pointers.end() && at->first < end;
       ++at) {
    const ElfFile::Relocation& pointer = at->second;
    if (at->first - start + 8 <= bytes.size()) bytes.replace(at->first - start, 8, 8, '\0');
    if (pointer.value && registers_kernels(image_.callee_at(*pointer.value))) continue;
    const bool listed = section != nullptr && section->name.ends_with("_array");
    if (listed && unlisted_.contains(pointer.value.value_or(0))) continue;
    node.hash = combine(
        combine(node.hash, listed ? 0 : at->first - start),
        normalizer_.name(pointer.symbol) + pointer.type + static_cast<uint64_t>(pointer.addend));
    // A slot that leads to its own stub, or data that points at itself, adds nothing.
    if (pointer.value && *pointer.value != start)
      node.parts.push_back(add({Use::Takes, 0, *pointer.value}));
  }
  // The name of a type has the counter of the case that it is in.
  if (object != nullptr && object->names.front().starts_with("_ZTS") &&
      contains(object->names.front(), evidence::kNamedCase))
    bytes = object->names.front();
  bytes.resize(bytes.find_last_not_of('\0') + 1);
  node.hash = combine(node.hash, normalizer_.name(bytes));
  if (!bytes.empty() && std::all_of(bytes.begin(), bytes.end(), is_word))
    words.insert(hash_of(bytes));
  nodes_[index] = std::move(node);
}

void Data::read_pending() {
  while (!pending_.empty()) {
    const auto [span, node] = pending_.back();
    pending_.pop_back();
    read_span(span, node);
  }
}

std::vector<size_t> Data::add_unused() {
  // An unoptimised build keeps each constant of a header, used or not. One word is no array, so
  // whatever used it would be seen to.
  for (const LinkedBinary::Piece& object : image_.objects) {
    const ElfFile::Section* section = image_.section_at(object.start);
    if (object.end - object.start <= 8 && object.names.front().starts_with("_Z") &&
        section != nullptr && !is_list(*section) && !is_machinery(*section))
      add_span({object.start, object.end});
  }
  read_pending();
  std::vector<Span> gaps;
  auto used = spans_.begin();
  for (const ElfFile::Section& section : image_.sections) {
    if (is_machinery(section) || (section.flags & SHF_EXECINSTR) != 0 || section.bytes.empty() ||
        section.name.starts_with(".got"))
      continue;
    const uint64_t end = section.address + section.size;
    uint64_t at = section.address;
    for (; used != spans_.end() && used->first.first < end; ++used) {
      if (used->first.first > at) gaps.emplace_back(at, used->first.first);
      at = std::max(at, used->first.second);
    }
    if (at < end) gaps.emplace_back(at, end);
  }
  std::vector<size_t> unused;
  for (auto [at, end] : gaps) {
    while (at < end) {
      const auto pointer = image_.pointers.lower_bound(at);
      const size_t zeros = std::min<size_t>(
          image_.bytes_from(at).substr(0, end - at).find_first_not_of('\0'), end - at);
      at = std::min(at + zeros, pointer != image_.pointers.end() ? pointer->first : end);
      if (at >= end) break;
      const LinkedBinary::Piece* object = LinkedBinary::piece_at(image_.objects, at);
      const size_t length = image_.pointers.contains(at) ? 0 : text_length(image_.bytes_from(at));
      const uint64_t stop = is_list(*image_.section_at(at)) ? end
                            : object != nullptr             ? object->end
                            : length > 0                    ? at + length + 1
                                                            : std::min(end, next_after(taken_, at));
      unused.push_back(add_span({object != nullptr ? object->start : at, stop}));
      at = stop;
    }
  }
  return unused;
}

// Parts before wholes. What is left has a cycle below it, and counts as one with all such.
void Data::settle() {
  read_pending();
  std::vector<std::vector<size_t>> wholes(nodes_.size());
  std::vector<size_t> waiting(nodes_.size());
  std::vector<size_t> ready;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    for (const size_t part : nodes_[i].parts) wholes[part].push_back(i);
    if ((waiting[i] = nodes_[i].parts.size()) == 0) ready.push_back(i);
  }
  const auto with_parts = [&](const Node& node) {
    uint64_t hash = node.hash;
    for (const size_t part : node.parts) hash = combine(hash, nodes_[part].hash);
    return hash;
  };
  while (!ready.empty()) {
    const size_t done = ready.back();
    ready.pop_back();
    nodes_[done].hash = with_parts(nodes_[done]);
    for (const size_t whole : wholes[done]) {
      if (--waiting[whole] == 0) ready.push_back(whole);
    }
  }
  std::vector<std::pair<size_t, uint64_t>> cyclic;
  std::set<uint64_t> distinct;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (waiting[i] > 0) distinct.insert(cyclic.emplace_back(i, with_parts(nodes_[i])).second);
  }
  uint64_t all = 0;
  for (const uint64_t hash : distinct) all = combine(all, hash);
  for (const auto& [index, hash] : cyclic) nodes_[index].hash = combine(hash, all);
}

}  // namespace whittle::fingerprint
