#include "build/fingerprint/catch2.h"

#include <elf.h>
#include <fmt/core.h>

#include "build/fingerprint/code.h"
#include "build/fingerprint/hash.h"
#include "evidence/kernel_name.h"

namespace whittle::fingerprint {
namespace {

constexpr std::string_view kRegisters = "_ZN5Catch7AutoRegC";

// An identifier with a counter, in the file whose symbols start at this index.
using Numbered = std::pair<size_t, std::string_view>;

class CaseNamer {
 public:
  explicit CaseNamer(LinkedBinary& image) : image_(image) {
    size_t file = 0;
    for (size_t i = 0; i < image.symbols.size(); ++i) {
      const ElfFile::Symbol& symbol = image.symbols[i];
      if (symbol.type == STT_FILE) file = i;
      if (const auto identifier = evidence::numbered_part(symbol.name);
          symbol.binding == STB_LOCAL && !identifier.empty())
        numbered_.emplace(std::pair(symbol.value, symbol.name), Numbered{file, identifier});
    }
  }

  std::set<uint64_t> run() {
    std::set<uint64_t> plain;
    if (numbered_.empty()) return plain;
    for (const LinkedBinary::Piece& piece : image_.code) {
      if (any(piece.names, evidence::is_initialiser) && read_initialiser(piece))
        plain.insert(piece.start);
    }
    for (auto* pieces : {&image_.code, &image_.objects}) {
      for (LinkedBinary::Piece& piece : *pieces) {
        for (std::string_view& name : piece.names) rename(piece.start, name);
        std::ranges::sort(piece.names);
      }
    }
    return plain;
  }

 private:
  // What is taken up to one call of AutoReg.
  struct Registration {
    std::set<Numbered> functions;
    std::string name;  // with any other text
  };

  void add_taken(uint64_t address, Registration& to, std::string& special_tags) const {
    if (const auto* function = LinkedBinary::piece_at(image_.code, address)) {
      for (const std::string_view name : function->names) {
        if (const auto found = numbered_.find({function->start, name}); found != numbered_.end())
          to.functions.insert(found->second);
      }
      return;
    }
    const std::string_view text = image_.text_at(address);
    if (contains(text, "[!")) special_tags += text;
    // The compiler may keep these two from the case before.
    if (!(text.starts_with('[') && text.ends_with(']')) && !image_.is_source_file(text) &&
        !text.empty())
      to.name += std::string(text) + '\n';
  }

  bool read_initialiser(const LinkedBinary::Piece& piece) {
    const Code code = read_code(image_, piece);
    std::map<Numbered, std::string> names;
    std::string special_tags;
    Registration next;
    for (const Reference& reference : code.references) {
      if (reference.kind == Reference::Kind::Takes) add_taken(reference.target, next, special_tags);
      if (reference.kind == Reference::Kind::Takes ||
          !image_.callee_at(reference.target).starts_with(kRegisters))
        continue;
      if (next.functions.size() != 1 || next.name.empty() ||
          !names.emplace(*next.functions.begin(), next.name).second)
        return false;
      next = {};
    }
    if (!code.understood || !next.functions.empty() ||
        any(names, [&](auto& entry) { return labels_.contains(entry.first); }))
      return false;
    // A tag such as [!shouldfail] changes an outcome, and only the whole code says whose it is.
    const uint64_t tags = special_tags.empty() ? 0 : hash_of(special_tags, code.hash);
    for (const auto& [function, name] : names) labels_[function] = label_of(function, name, tags);
    return true;
  }

  std::string label_of(const Numbered& function, std::string_view name, uint64_t tags) const {
    constexpr size_t kMostLetters = 40;
    std::string label =
        fmt::format("{}{:016x}_", evidence::kNamedCase,
                    hash_of(name, hash_of(image_.symbols[function.first].name) + tags));
    for (const char c : trim(name).substr(0, kMostLetters))
      label += is_word(c) && static_cast<uint8_t>(c) < 0x80 ? c : '_';
    return label;
  }

  void rename(uint64_t address, std::string_view& name) {
    const auto found = numbered_.find({address, name});
    if (found == numbered_.end()) return;
    const std::string_view identifier = found->second.second;
    std::string& label = labels_[found->second];
    if (label.empty()) label = label_of(found->second, identifier, 1);
    name = image_.made_names.emplace_back(
        replace_all(name, fmt::format("{}{}", identifier.size(), identifier),
                    fmt::format("{}{}", label.size(), label)));
  }

  LinkedBinary& image_;
  std::map<std::pair<uint64_t, std::string_view>, Numbered> numbered_;  // by address and symbol
  std::map<Numbered, std::string> labels_;
};

}  // namespace

std::set<uint64_t> name_catch2_cases(LinkedBinary& image) { return CaseNamer(image).run(); }

bool registers_catch2_case(std::string_view symbol) {
  for (const std::string_view start :
       {"_ZN5Catch7AutoReg", "_ZTVN5Catch7AutoReg", "_ZN5Catch11NameAndTags", "_ZN5Catch9StringRef",
        "_ZN5Catch14SourceLineInfo", "_ZN5Catch15makeTestInvoker",
        "_ZTVN5Catch19TestInvokerAsMethod", "_ZN5Catch6Detail10unique_ptrINS_12ITestInvoker",
        "_Zli9_catch_sr", "_ZSt7nothrow"}) {
    if (symbol.starts_with(start)) return true;
  }
  return symbol.starts_with("_ZN12_GLOBAL__N_") && contains(symbol, "autoRegistrar");
}

}  // namespace whittle::fingerprint
