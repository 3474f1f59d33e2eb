#include "lang/cpp/outline.h"

#include "base/path.h"
#include "lang/matching.h"

namespace whittle::lang::cpp {
namespace {

bool may_paste(const Entity& entity, std::string_view name) {
  return any(entity.pasted, [name](const Names& pieces) {
    return std::all_of(pieces.begin(), pieces.end(),
                       [name](auto piece) { return contains(name, piece); });
  });
}

std::vector<uint64_t> identities(const Outline& outline) {
  std::vector<uint64_t> all;
  for (const Entity& entity : outline.entities) {
    uint64_t& hash = all.emplace_back(entity.head.hash);
    for (const Names* names : {&entity.scope, &entity.owners}) {
      for (const std::string_view name : *names) hash = stable_hash(name, hash);
    }
  }
  return all;
}

}  // namespace

bool is_cpp(std::string_view path) {
  return is_one_of(
      lower(extension_of(path)),
      ".c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inc .inl .ipp .tpp .tcc .cu .cuh .hip");
}

bool is_other_compiled(std::string_view path) {
  return is_one_of(lower(extension_of(path)),
                   ".rs .go .s .asm .f .f90 .m .mm .cl .metal .ptx .pyx .pxd .java .kt .scala .cs "
                   ".swift .zig .cppm .ixx .proto .comp .glsl .hlsl .wgsl");
}

Outline IndexedOutline::parse(std::string_view path, std::string text) {
  if (!is_other_compiled(path)) return outline_with(outliner, std::move(text));
  return {std::make_shared<const std::string>(std::move(text)),
          "whittle cannot outline its language"};
}

IndexedOutline::IndexedOutline(Outline parsed) : Indexed(std::move(parsed)) {
  for (const Entity& entity : outline.entities) {
    if (entity.initialises)
      initialising.push_back(entity.owners.empty() ? entity.name() : entity.owners.back());
  }
}

const std::vector<IndexedOutline::Use>& IndexedOutline::uses_of(std::string_view name) const {
  const auto [found, fresh] = uses_.try_emplace(std::string(name));
  if (!fresh) return found->second;
  Budget::spend(outline.text ? outline.text->size() / 2 : 0);
  for (const Entity& entity : outline.entities) {
    // An overload does not use its namesakes, but an `extern` variable stands for its definition.
    const bool own = entity.name() == name && entity.role != Entity::Role::Variable;
    const auto in_head = std::count(entity.head.words.begin(), entity.head.words.end(), name);
    if (in_head > (own ? 1 : 0)) {
      found->second.push_back({&entity, true});
    } else if (has(entity.body.words, name) || may_paste(entity, name)) {
      found->second.push_back({&entity, false});
    }
  }
  return found->second;
}

std::vector<Edit> edits_between(const Outline& before, const Outline& after) {
  const Matching matching = match(identities(before), identities(after));
  std::vector<Edit> edits;
  for (const auto& [a, b] : matching.kept) {
    if (before.entities[a].body.hash == after.entities[b].body.hash) continue;
    edits.push_back({Edit::Kind::Body, &before.entities[a]});
    edits.push_back({Edit::Kind::Body, &after.entities[b]});
  }
  for (const size_t i : matching.removed)
    edits.push_back({Edit::Kind::Removed, &before.entities[i]});
  for (const size_t i : matching.added) edits.push_back({Edit::Kind::Added, &after.entities[i]});
  return edits;
}

}  // namespace whittle::lang::cpp
