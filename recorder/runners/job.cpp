#include "runners/job.h"

#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "log_layout.h"

namespace whittle::recorder {

int send_message(char kind, const std::string& text) {
  return access((std::string(kWordMessagePrefix) + kind + text).c_str(), F_OK);
}

void send_for_all_tests(WhittleRecord kind, const std::string& text) {
  send_message(kCommandForAllTests, static_cast<char>(kind) + text);
}

std::string job_folder() {
  const char* folder = std::getenv(WHITTLE_FOLDER_VARIABLE);
  return folder != nullptr ? folder : "";
}

const std::string& checkout_root() {
  static const std::string root = [] {
    std::filesystem::path folder = std::filesystem::current_path();
    while (folder.has_relative_path() && !std::filesystem::exists(folder / ".git"))
      folder = folder.parent_path();
    return (folder.has_relative_path() ? folder : std::filesystem::current_path()).string();
  }();
  return root;
}

std::string digest_of_text(const std::string& whole) {
  const std::string text = replaced(whole, checkout_root(), "");
  std::array<char, 17> hex{};
  std::snprintf(hex.data(), hex.size(), "%016llx",
                static_cast<unsigned long long>(whittle_checksum(text.data(), text.size())));
  return hex.data();
}

uint64_t value_of(const std::string& digest) { return std::strtoull(digest.c_str(), nullptr, 16); }

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string text_of_report(const std::string& path) {
  send_for_all_tests(kRecordReport, path);
  send_message(kCommandSetActivity, {'0' + kIgnoreOpens});
  std::string text = text_of_file(path);
  send_message(kCommandSetActivity, "0");
  return text;
}

std::string text_of_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace whittle::recorder
