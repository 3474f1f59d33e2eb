#include "fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "base/bytes.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/shell_words.h"
#include "base/toml.h"
#include "base/yaml/editor.h"
#include "base/yaml/parse.h"
#include "base/yaml/write.h"
#include "build/buildmap/compile_commands.h"
#include "build/buildmap/device_code.h"
#include "build/buildmap/members.h"
#include "build/buildmap/ninja.h"
#include "build/buildmap/outside_archives.h"
#include "build/buildmap/outside_words.h"
#include "build/docker/image.h"
#include "build/fingerprint/device.h"
#include "build/fingerprint/host.h"
#include "ci/github/expression.h"
#include "ci/loader.h"
#include "collect/fold.h"
#include "collect/recording_file.h"
#include "evidence/build_map.h"
#include "evidence/format.h"
#include "evidence/kernel_name.h"
#include "evidence/rocprof.h"
#include "git/repository.h"
#include "lang/cpp/outline.h"
#include "lang/language.h"
#include "lang/python/name_index.h"
#include "pipeline/mentions.h"
#include "pipeline/script_reach.h"
#include "recorder/containers/command_line.h"
#include "recorder/format.h"
#include "support/files_in_memory.h"

namespace whittle::test {
namespace {

void law(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

// The text before the first `separator`, and after it.
std::pair<std::string, std::string> halves(std::string_view bytes, char separator) {
  const size_t at = std::min(bytes.find(separator), bytes.size());
  return {std::string(bytes.substr(0, at)),
          std::string(bytes.substr(std::min(at + 1, bytes.size())))};
}

// A Dockerfile, a form feed and its ignore file.
void dockerfile(std::string_view bytes) {
  const auto [text, ignored] = halves(bytes, '\f');
  const FilesInMemory tree({{"Dockerfile", text}, {".dockerignore", ignored}});
  config::ImageSpec spec;
  spec.dockerfile = "Dockerfile";
  const docker::DockerImage image(spec, tree);
  law(image.input({"Dockerfile"}).has_value(), "a Dockerfile feeds its own image");
  for (const char* path : {"a", "src/a.cu", "requirements/common.txt"}) image.input({path});
}

// A pattern, a line feed and a path.
void patterns(std::string_view bytes) {
  const auto [pattern, written] = halves(bytes, '\n');
  const std::string path = clamped_path(written);
  const auto check = [&](const auto& make) {
    try {
      const auto compiled = make();
      law(!compiled.matches(path) || parent_of(path).empty() ||
              compiled.reaches_into(parent_of(path)),
          "a pattern reaches into the folder of what it matches");
    } catch (const Error&) {
      return;
    }
  };
  for (const auto dialect : {Glob::Dialect::Buildkite, Glob::Dialect::Docker})
    check([&, &pattern = pattern] { return Glob(pattern, dialect); });
  check([&, &pattern = pattern] { return PathPattern::regex(pattern); });
  const Glob glob(pattern, Glob::Dialect::Buildkite);
  bool above = false;
  for (std::string_view part = path; !part.empty(); part = parent_of(part))
    above = above || glob.matches(part);
  law(above == glob.matches_at_or_above(path), "one pass finds what a pass for each folder does");
}

template <class File>
typename File::Outline lawful_outline(std::string_view path, std::string_view bytes) {
  auto outline = File::parse(path, std::string(bytes));
  law(edits_between(outline, File::parse(path, std::string(bytes))).empty(),
      "a file does not differ from itself");
  law(outline.failure.empty() || outline.entities.empty(), "a failed outline has no entities");
  return outline;
}

void cpp(std::string_view bytes) { lawful_outline<lang::cpp::IndexedOutline>("a.cpp", bytes); }

void python(std::string_view bytes) {
  lang::python::find_readers(
      "a/b.py", lawful_outline<lang::python::IndexedOutline>("a/b.py", bytes), true,
      [](const std::string&) { return true; }, [](auto&&...) {});
}

template <auto kRead, auto kImages>
void device_code(std::string_view bytes) {
  for (const buildmap::DeviceImage& image : kImages(bytes)) fingerprint::kernels_in(image, {});
  buildmap::DeviceCode code;
  kRead(bytes, code);
  law(!code.targets.empty(), "device code is for some target");
  for (const std::string& kernel : code.kernels) {
    evidence::qualified_name(kernel);
    evidence::identifiers_in(kernel);
  }
}

void binary(std::string_view bytes) {
  const buildmap::ElfFile elf(bytes);
  if (!elf.linked()) throw Error("not linked");
  const fingerprint::Normalizer spelling({"/build"}, std::string(40, 'a'));
  std::vector hosts{fingerprint::read_host(elf, 1, spelling),
                    fingerprint::read_host(elf, 1, spelling)};
  law(hosts[0].binary.load == hosts[1].binary.load &&
          hosts[0].binary.functions == hosts[1].binary.functions,
      "a binary does not differ from itself");
  fingerprint::relate(hosts);
}

// For the readers that take a path.
std::string file_of(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  law(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) >= 0, "cannot write");
  return "/proc/self/fd/" + std::to_string(file);
}

void map_file(std::string_view bytes) {
  const std::string packed = evidence::read_build_map(file_of(bytes)).fingerprints;
  law(packed.empty() || evidence::pack(evidence::unpack_fingerprints(packed)) == packed,
      "fingerprints read back as they were written");
}

void toml(std::string_view bytes) { parse_toml(bytes); }

// Ninja's log, or else a depfile.
void dependencies(std::string_view bytes) {
  if (!bytes.starts_with("# ninjadeps")) {
    buildmap::parse_make_rules(bytes);
    return;
  }
  const buildmap::DepsLog log = buildmap::parse_ninja_deps(bytes);
  for (const auto& [output, record] : log.records) {
    for (const uint32_t input : record.inputs)
      law(std::max(input, output) < log.paths.size(), "a record names known paths");
  }
}

// The checksum is put right, or no input would get past it.
void recording(std::string_view bytes) {
  static const FilesInMemory tree({{"p.yml", "[{key: tax, command: a}, {key: t, command: b}]"},
                                   {"invoices/__init__.py", ""},
                                   {"invoices/tax.py", "x = 1\n"},
                                   {"data/rates.csv", "1\n"}});
  static const config::Config config;
  static const collect::Snapshot snapshot(tree, [] {
    std::map<std::string, std::string> ids;
    for (const auto& [path, kind] : tree.files(""))
      ids[path] = git::blob_id(tree.read(path, SIZE_MAX).value_or(""));
    return ids;
  }());
  Warnings warnings;
  static const auto pipeline = ci::Loader().load(config, {{"p.yml", {}}}, tree, warnings);

  std::string sealed(bytes);
  if (bytes.size() % 8 != 0) {
    sealed += '\0';
    sealed += static_cast<char>(kRecordEnd) +
              std::to_string(whittle_checksum(sealed.data(), sealed.size())) + '\0';
  }
  evidence::EvidenceBuilder draft;
  const std::string file = file_of(sealed);
  draft.commit = collect::RecordingFile(file).commit;
  collect::fold({file}, {config, pipeline, snapshot}, draft, warnings);
  law(warnings.empty() || draft.recordings.empty() || !draft.recordings[0].problem.empty(),
      "a file that is set aside makes no usable recording");
  if (!warnings.empty()) throw Error(warnings.front());
  evidence::decode(evidence::encode(draft));
}

// A file's name, a line feed, its text, a form feed and its next text. One test used the file.
void edited_file(std::string_view bytes) {
  const auto [name, texts] = halves(bytes, '\n');
  const auto [was, now] = halves(texts, '\f');
  if (!is_one_of(name, "a.py requirements.txt uv.lock pyproject.toml")) throw Error("no such file");
  const FilesInMemory old_tree({std::pair(name, was)});
  const FilesInMemory new_tree({std::pair(name, now)});
  evidence::EvidenceBuilder draft;
  evidence::Recording& recording = draft.recordings.emplace_back();
  recording.covers = evidence::kFiles | evidence::kPythonFunctions | evidence::kPythonStatements;
  recording.suite.emplace().tests.emplace_back();
  draft.test_ids[0] = {"test"};
  const auto fact = name == "a.py" ? evidence::Fact::Imported : evidence::Fact::Settings;
  draft.facts.at(fact, name).set(0);
  draft.test_facts.add(0, fact, name, "", Bitmap::range(0, 1));
  lang::index(old_tree, {name}, draft);
  const evidence::Evidence evidence = evidence::decode(evidence::encode(draft));
  lang::Sources before(old_tree);
  lang::Sources after(new_tree);
  lang::analyse({{name, EntryKind::File, EntryKind::File}}, before, after, &evidence, {});
  lang::statement_at(after, name, 3);
}

void shell(std::string_view bytes) {
  is_one_command(bytes);
  pipeline::Mentions(bytes, "src", "/w").file_or_folder({"src/a.py"});
  const FilesInMemory tree({{"ci/a.sh", std::string(bytes)}, {"b.py", ""}});
  pipeline::ScriptReach reach(tree, true);
  reach.follow("sh ci/a.sh", "p.yml");
  reach.names("b.py");
}

void expression(std::string_view bytes) {
  namespace github = ci::github;
  static const Json context{{"matrix", {{"os", "linux"}, {"n", 2}, {"list", {1, "a"}}}},
                            {"github", {{github::kOthers, github::unknown()}}}};
  github::References references;
  github::bare_condition(bytes);
  github::without_success(bytes);
  github::interpolate(bytes, context, references);
  github::holds(yaml::Node::string(std::string(bytes)), context, references);
}

// The words of `docker`, each on its line.
void container_command(std::string_view bytes) {
  recorder::Words words{"docker"};
  for (const std::string_view word : lines_of(bytes)) words.emplace_back(word);
  recorder::parse_command_line(words);
}

void archive(std::string_view bytes) {
  buildmap::Map map;
  buildmap::add_outside_members({{file_of(bytes), {"a"}}}, map);
  buildmap::relate_members(map);
}

void outside_header(std::string_view bytes) { buildmap::words_in({file_of(bytes)}); }

// A compile_commands.json, or else a build.ninja.
void build_commands(std::string_view bytes) {
  const std::string file = file_of(bytes);
  if (bytes.starts_with('[')) {
    buildmap::read_compile_commands(file);
    return;
  }
  struct Folder {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("whittle-fuzz-" + std::to_string(getpid()));
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } const folder;
  std::filesystem::create_directory(folder.path);
  std::filesystem::create_symlink(file, folder.path / "build.ninja");
  buildmap::read_ninja_edges(folder.path);
}

// A whole generation, or else pairs of a section's name and plain bytes, which are packed first.
void generation(std::string_view bytes) {
  evidence::Sections sections;
  for (ByteReader in(bytes.starts_with("WHITTLE") ? "" : bytes); !in.done();) {
    const std::string_view name = in.text();
    sections.emplace_back(name, in.text());
  }
  const evidence::Evidence read =
      evidence::decode(sections.empty() ? std::string(bytes) : evidence::pack(sections));
  read.facts.who(evidence::Fact::Read, "data/rates.csv");
  const std::string written = evidence::encode(evidence::copy_of(read));
  const auto rewrite = [&](std::string_view) {
    law(evidence::encode(evidence::copy_of(evidence::decode(written))) == written,
        "evidence reads back as it was written");
  };
  law(fuzz(rewrite, ""), "what was written opens");
  const FilesInMemory tree({});
  lang::python::OutlineCache outlines(tree);
  const Strings none;
  lang::python::NameIndex names(read, none, outlines, none, outlines);
  read.names.for_each([&](std::string_view key, std::string_view) {
    if (is_digit(key.back()) || key.back() == '\0') names.readers(std::string(key));
  });
  names.imports().closure("invoices/tax.py");
}

// A config, a form feed and a pipeline.
void pipeline_file(std::string_view bytes) {
  const auto [settings, steps] = halves(bytes, '\f');
  const FilesInMemory tree(
      {{"p.yml", steps}, {"index.yml", "job_dirs: [jobs]\n"}, {"jobs/a.yaml", steps}});
  const config::Config config = config::load(yaml::parse("config", settings), {"p.yml"}, tree);
  Warnings warnings;
  ci::Loader().load(config, {{contains(steps, "source_file") ? "index.yml" : "p.yml", {}}}, tree,
                    warnings);
}

void yaml_text(std::string_view bytes) {
  for (const yaml::Node& read : yaml::parse_all("f", bytes)) {
    law(yaml::digest(yaml::parse("f", yaml::write(read))) == yaml::digest(read),
        "YAML reads back as it was written");
  }
  // As `init --workflow` does.
  yaml::Editor editor("f", bytes);
  const yaml::Node jobs = editor.root()["jobs"];
  if (!jobs.is_map() || jobs.entries().empty() || !jobs.entries().front().value.is_map()) return;
  const std::string job = jobs.entries().front().key.text();
  editor.set({"jobs", job, "if"}, "true");
  editor.add_to_list({"jobs", job, "needs"}, "a");
  editor.append({"jobs"}, "b:\n  c: d\n");
}

void trace(std::string_view bytes) {
  evidence::EvidenceBuilder draft;
  evidence::add_trace(draft, "step", evidence::read_rocprof_csv("trace.csv", bytes), {});
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> all{
      {"archive", archive},
      {"binary", binary},
      {"bundle", device_code<buildmap::read_bundles, buildmap::images_in_bundles>},
      {"commands", build_commands},
      {"container", container_command},
      {"cpp", cpp},
      {"dependencies", dependencies},
      {"dockerfile", dockerfile},
      {"edit", edited_file},
      {"evidence", generation},
      {"expression", expression},
      {"fatbin", device_code<buildmap::read_fatbins, buildmap::images_in_fatbins>},
      {"header", outside_header},
      {"map", map_file},
      {"patterns", patterns},
      {"pipeline", pipeline_file},
      {"python", python},
      {"recording", recording},
      {"shell", shell},
      {"toml", toml},
      {"trace", trace},
      {"yaml", yaml_text}};
  return all;
}

bool fuzz(const FuzzTarget& target, std::string_view bytes) {
  try {
    target(bytes);
  } catch (const Error&) {
    return false;
  } catch (const InputError&) {
    return false;
  }
  return true;
}

}  // namespace whittle::test
