#pragma once

#include <string>

#include "cli/plan.h"

// Each command returns its exit status. Bad input throws InputError.
namespace whittle::cli {

struct GenerateOptions {
  PlanOptions plan;
  std::string format;
  bool shadow = false;
  bool omit_skipped = false;
  bool record = false;
};
int generate(const GenerateOptions& options);

struct ImportOptions {
  std::string repo = ".";
  std::string evidence;
  Strings maps;
  Strings tables;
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
// Writes one line to stderr.
void log(std::string_view text);
void warn(const Warnings& warnings);

}  // namespace whittle::cli
