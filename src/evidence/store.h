#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "evidence/evidence.h"

namespace whittle::evidence {

// A flat folder of files somewhere. Failures throw Error.
class Store {
 public:
  struct Update {
    std::map<std::string, std::string> data;
    std::string index;
    Strings keep;  // the other data files go
  };

  virtual ~Store() = default;
  // Empty if there is no such file.
  virtual std::optional<std::string> read(const std::string& name, size_t limit) const = 0;
  // The names of its files. Only for use inside update().
  virtual Strings names() const = 0;
  // Applies what `make` returns, so that no other publisher comes between its reads and the write,
  // and readers never see the index before its data. `make` may be called more than once.
  virtual void update(const std::function<Update()>& make) = 0;
};

constexpr const char* kIndexName = "latest";

struct IndexEntry {
  std::string commit;
  std::string file;
  int64_t time = 0;  // the date of the commit; 0 if it is not known
};

// What was read is not sound. Any other Error may pass, so it is no ground for overwriting.
class Damaged : public Error {
 public:
  using Error::Error;
};

// Newest first. Empty if nothing was ever published.
std::vector<IndexEntry> read_index(const Store& store);
Evidence read_generation(const Store& store, const IndexEntry& entry);

// Publishes what `make` builds from the store's present generations. It replaces any generation of
// the same commit, and older ones are thinned out.
void publish(Store& store,
             const std::function<EvidenceBuilder(const std::vector<IndexEntry>&)>& make);

}  // namespace whittle::evidence
