// How the supervisor of a native runner reaches the recorder's library, and the job's files.
#pragma once

#include <cstdint>
#include <string>

#include "format.h"

namespace whittle::recorder {

// The library answers these itself.
int send_message(char kind, const std::string& text = "");
void send_for_all_tests(WhittleRecord kind, const std::string& text);

std::string job_folder();
const std::string& checkout_root();
// Less the checkout's path, which may hold the name of the agent.
std::string digest_of_text(const std::string& whole);
uint64_t value_of(const std::string& digest);

std::string replaced(std::string text, const std::string& from, const std::string& to);
// A runner's report. If the job reads it too, that may count the tests, so none is left out.
std::string text_of_report(const std::string& path);
std::string text_of_file(const std::string& path);

}  // namespace whittle::recorder
