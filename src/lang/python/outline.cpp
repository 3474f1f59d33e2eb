#include "lang/python/outline.h"

#include "lang/matching.h"

namespace whittle::lang::python {
namespace {

std::vector<uint64_t> identities(const Outline& outline) {
  std::vector<uint64_t> all;
  for (const Entity& entity : outline.entities) {
    uint64_t& hash = all.emplace_back(entity.head.hash);
    for (const std::string_view name : entity.owners) hash = stable_hash(name, hash);
  }
  return all;
}

}  // namespace

std::string_view SourceLines::of(const Entity& entity) {
  const std::string_view text = *outline_.text;
  if (starts_.empty()) {
    starts_ = {0, 0};
    for (size_t at = 0; (at = text.find('\n', at)) != text.npos;) starts_.push_back(++at);
    starts_.push_back(text.size());
  }
  const auto start_of = [&](int line) {
    return starts_[std::min(static_cast<size_t>(line), starts_.size() - 1)];
  };
  const size_t start = start_of(entity.first_line);
  return text.substr(start, start_of(entity.last_line + 1) - start);
}

std::vector<Edit> edits_between(const Outline& before, const Outline& after) {
  const Matching matching = match(identities(before), identities(after));
  std::vector<Edit> edits;
  for (const auto& [a, b] : matching.kept) {
    const Entity& was = before.entities[a];
    const Entity& is = after.entities[b];
    if (was.function.signature != is.function.signature ||
        was.function.suspends != is.function.suspends)
      edits.push_back({Edit::Kind::Signature, &is, &was});
    if (was.docstring != is.docstring) edits.push_back({Edit::Kind::Docstring, &is});
    if (was.body.hash != is.body.hash)
      edits.insert(edits.end(), {{Edit::Kind::Body, &was}, {Edit::Kind::Body, &is}});
  }
  for (const size_t i : matching.removed)
    edits.push_back({Edit::Kind::Removed, &before.entities[i]});
  for (const size_t i : matching.added) edits.push_back({Edit::Kind::Added, &after.entities[i]});
  return edits;
}

}  // namespace whittle::lang::python
