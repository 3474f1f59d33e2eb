#include "runners/junit.h"

#include <expat.h>
#include <sys/random.h>

#include <climits>
#include <cstdlib>
#include <string_view>

// Expat salts its tables with arc4random_buf, which a job's glibc lacks before 2.36.
extern "C" void __wrap_arc4random_buf(void* bytes, size_t size) {
  [[maybe_unused]] const ssize_t got = getrandom(bytes, size, GRND_NONBLOCK);
}

namespace whittle::recorder {
namespace {

// GoogleTest declares UTF-8, but copies into its report whatever bytes a test printed. So Expat is
// told that it is Latin-1, which has them all, and this turns Expat's UTF-8 back into those bytes.
constexpr const char* kAnyBytes = "ISO-8859-1";

std::string bytes_of(std::string_view utf8) {
  std::string bytes;
  for (size_t i = 0; i < utf8.size(); ++i) {
    const bool widened = utf8[i] == '\xc2' || utf8[i] == '\xc3';
    bytes += widened ? static_cast<char>((utf8[i] & 3) << 6 | (utf8[i + 1] & 63)) : utf8[i];
    if (widened) ++i;
  }
  return bytes;
}

void start_element(void* all, const char* tag, const char** attributes) {
  auto& cases = *static_cast<std::vector<JunitCase>*>(all);
  const std::string_view element = tag;
  if (element == "failure" && !cases.empty()) cases.back().failed = true;
  if (element != "testcase") return;
  JunitCase& added = cases.emplace_back();
  for (; *attributes != nullptr; attributes += 2) {
    const std::string_view name = attributes[0];
    if (name == "classname") added.classname = bytes_of(attributes[1]);
    if (name == "name") added.name = bytes_of(attributes[1]);
    if (name == "status") added.status = attributes[1];
    if (name == "result") added.result = attributes[1];
    if (name == "time") added.seconds = std::atof(attributes[1]);
  }
}

}  // namespace

std::vector<JunitCase> read_junit(const std::string& xml) {
  std::vector<JunitCase> cases;
  XML_Parser parser = xml.size() <= INT_MAX ? XML_ParserCreate(kAnyBytes) : nullptr;
  if (parser == nullptr) return cases;
  XML_SetUserData(parser, &cases);
  XML_SetStartElementHandler(parser, start_element);
  if (XML_Parse(parser, xml.data(), static_cast<int>(xml.size()), XML_TRUE) != XML_STATUS_OK)
    cases.clear();
  XML_ParserFree(parser);
  return cases;
}

}  // namespace whittle::recorder
