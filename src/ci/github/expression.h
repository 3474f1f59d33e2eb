// GitHub's expressions, as far as a workflow's own text decides them.
//
// whittle must know what a job will do before there is a run to ask. So a value may be unknown, and
// an expression with such a part is unknown too, unless the rest decides it.
//
// With the matrix {os: linux}, `matrix.os == 'windows' && github.event.number > 1` is false. With
// `'linux'` in it, it is unknown, and its References hold "github.event.number".
#pragma once

#include <optional>

#include "base/json.h"
#include "base/yaml/node.h"

namespace whittle::ci::github {

// Stands for a value that only a run can tell. Under the key kOthers of a context, it stands for
// all the keys that are not given.
Json unknown();
constexpr const char* kOthers = "*";
// False if any part of it is unknown.
bool is_known(const Json& value);

// What the unknown parts of some expressions refer to.
struct References {
  Strings contexts;  // in lower case, such as "github.event.number"
  Strings files;     // the patterns given to hashFiles()
};

// The value of `node`, with each `${{ }}` filled in. Status functions answer as in a job that
// passes.
Json evaluate(const yaml::Node& node, const Json& context, References& references);
// The same for a text, with a shell's variable for each unknown part.
std::string interpolate(std::string_view text, const Json& context, References& references);
// Whether an `if` holds; one that is absent does.
std::optional<bool> holds(const yaml::Node& condition, const Json& context, References& references);

// An `if` without its `${{ }}`. None if it mixes text and expressions. The line's end that a block
// scalar keeps is such text.
std::optional<std::string> bare_condition(std::string_view text);
// The rest of a condition that holds only if all before it passed, as one with no status function
// does. None if it may hold after a failure.
std::optional<std::string> without_success(std::string_view condition);

// GitHub's `==`, which ignores case and compares other types as numbers.
bool loosely_equal(const Json& a, const Json& b);
std::string as_text(const Json& value);

}  // namespace whittle::ci::github
