// Catch2 names a case's function by a counter, which starts again in each file and moves with every
// case or section above. So these functions are renamed after their cases.
//
//   TEST_CASE("adds", "[ops]") { ... }      CATCH2_INTERNAL_TEST_4 becomes CATCH2_CASE_5e0c..._adds
//
// The name is read from the file's initialiser, which takes a text and a function before each call
// of Catch::AutoReg. If it does anything less plain, as for a template, the counter stays and is
// joined with the file's name. Such an initialiser counts for all cases, since only it says which
// function is whose.
#pragma once

#include <set>

#include "build/fingerprint/linked_binary.h"

namespace whittle::fingerprint {

// Renames the image's pieces. Returns the addresses of the initialisers whose cases it could name.
std::set<uint64_t> name_catch2_cases(LinkedBinary& image);

// True for what such an initialiser may call or refer to, with no effect but on the list of cases.
bool registers_catch2_case(std::string_view symbol);

}  // namespace whittle::fingerprint
