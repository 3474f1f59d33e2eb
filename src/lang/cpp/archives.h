// A linker takes from a static archive only the members that something refers to. So an edit can
// add or drop a member that no test enters, and with it a registration or an export.
#pragma once

#include "lang/cpp/impact.h"

namespace whittle::lang::cpp {

class Archives {
 public:
  // `edited` says for each of the map's objects whether any file of the whole change is in it.
  Archives(const evidence::BuildMap& map, std::vector<bool> edited)
      : map_(map), edited_(std::move(edited)) {}

  // True if the host functions that a change reaches may refer to a member that matters unused, and
  // that no unedited object keeps in the binary.
  bool may_relink(const evidence::BuildMap::Object& object, const Unit& unit,
                  const CppImpact& reach);

 private:
  // Of the members that can come or go.
  struct Stakes {
    bool unknown = false;  // any name may be theirs
    std::set<std::string_view> defined;
    std::set<std::string_view> involved;
  };

  const Stakes& stakes_in(uint32_t binary);

  const evidence::BuildMap& map_;
  std::vector<bool> edited_;
  std::map<uint32_t, Stakes> stakes_;
};

}  // namespace whittle::lang::cpp
