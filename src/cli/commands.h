#pragma once

#include <string>

#include "cli/plan.h"
#include "report/summary.h"

// Each command returns its exit status. Bad input throws InputError.
namespace whittle::cli {

struct GenerateOptions {
  PlanOptions plan;
  std::string format;
  bool shadow = false;
  bool omit_skipped = false;
  bool record = false;
  bool picker = false;
  size_t job_limit = 0;
  std::string apply_to{};
  std::string decision_file{};
  std::string report_file{};
  std::string pick{};  // keys, one a line
  Strings ran{};
};
int generate(GenerateOptions options);

struct ExplainOptions {
  PlanOptions plan;
  Strings subjects;
};
int explain(const ExplainOptions& options);

struct RunOptions {
  PlanOptions plan;
  std::string step;
  std::string target;
  std::string decision_file;
  std::string record;  // a folder
  Strings command;
};
int run(const RunOptions& options);

struct ScoreOptions {
  std::string decision_file;
  std::string format = "text";
  Strings results;  // files
  Strings pairs;    // KEY=OUTCOME
};
int score(const ScoreOptions& options);

struct AwaitOptions {
  Strings files;
  Strings urls;
  Strings command;
  std::string interval = "15s";
  std::string timeout = "30m";
  std::vector<int> hopeless;  // statuses of the command
};
int await(const AwaitOptions& options);

struct CheckOptions {
  PlanOptions plan;
  std::string format = "text";
};
int check(CheckOptions options);

struct ReplayOptions {
  PlanOptions plan;
  size_t commits = 100;
  std::string format = "text";
  bool assume_fresh = false;
};
int replay(const ReplayOptions& options);

struct InitOptions {
  std::string repo = ".";
  std::string platform;
};
int init(const InitOptions& options);

struct ImportOptions {
  std::string repo = ".";
  std::string evidence;
  Strings maps;
  Strings tables;
  Strings traces;
  std::string step;
  std::string commit;
};
int import(const ImportOptions& options);

struct CollectOptions {
  ProjectOptions project;
  std::string evidence;
  std::string commit;
  Strings maps;
  Strings folders;
};
int collect(const CollectOptions& options);

struct MapOptions {
  std::string repo = ".";
  std::string config;
  Strings build_folders;
  std::string reuse;
  std::string out;
  std::string target;
  std::string commit;
  bool strict = false;
};
int map(const MapOptions& options);

// Writes to stdout. Throws Error if it cannot.
void print(std::string_view text);
// As text or Markdown.
void print_summary(const report::Summary& summary, const std::string& format);
bool wants_colour();
// `text` less the user, password and query of each URL in it.
std::string without_credentials(std::string_view text);
// Writes one line to stderr.
void log(std::string_view text);
void warn(const Warnings& warnings);

}  // namespace whittle::cli
