// That a recording lacks a file proves something only if it would have shown the file's use. How a
// use shows depends on the file: a module is imported, data is opened, and a source is found
// through a map, by its binaries and kernels. This file finds the gap, if there is one, in each of
// those.
//
// `scale.cu` is edited, and `gemm` never launched a kernel of it. That skips `gemm` if a complete
// map of the same commit has the file, and the job's launches were watched. If the edit is to host
// code and the recording is a table of launches, the gap is HostCodeNotRecorded, and `gemm` runs.
#include "select/file_evidence.h"

namespace whittle::select {

using evidence::kFiles;

CoverageGap FileEvidence::gap(size_t step, bool declared) const {
  if (const CoverageGap own = own_gap(step, declared)) return own;
  const pipeline::Order& order = at_.in.pipeline.steps[step].order;
  const bool builder_unseen =
      compared_ && any((order.producers & at_.diff_scope->builders).members(), [&](size_t builder) {
        return !recorded_.own(builder).covers(kFiles) && escapes_build_diff(builder, step);
      });
  return first_of({{Rule::BuilderNotCovered, builder_unseen},
                   {Rule::ProducerUnknown, order.unknown_producer},
                   {Rule::ProducerNotCovered, order.producers.intersects(unknown_outputs_)}});
}

CoverageGap FileEvidence::own_gap(size_t step, bool declared) const {
  const OwnRecording& own = recorded_.own(step);
  if (applies(Rule::RecordingUnusable, !own.status.usable())) return Rule::RecordingUnusable;
  if (applies(Rule::CiMayReadFile, read_by_ci_)) return Rule::CiMayReadFile;
  if (compared_ && !module_)
    return first_of({{Rule::ComparedBuildUnused, declared && !at_.diff_scope->uses_builds(step)}});
  if (!file.builds.empty() && !compared_) {
    // A module that is also compiled must be covered in both ways.
    if (const CoverageGap gap = gap_in_maps(step, declared);
        gap || file.file_kind != lang::FileKind::Module)
      return gap;
  } else if (is_unused_module(step)) {
    return first_of({{Rule::FilesNotRecorded, !own.covers(kFiles)}});
  } else if (!module_ && !data_) {
    if (const CoverageGap gap = gap_of_unread_file(step, declared)) return gap;
  } else if (applies(Rule::DeclaredData, !module_ && declared)) {
    return Rule::DeclaredData;
  }
  // Data is used as it is if some work read it. So is that of an imported package, where the
  // products come from an image, since its inputs are known.
  const std::string& path = file.change.path;
  const auto used_as_it_is = [&] {
    return recorded_.read_at_work(path) ||
           (contains(path, "/") && imports_package(step) &&
            at_.in.pipeline.steps[step].order.producers.intersects(recorded_.image_builders()));
  };
  const bool may_be_built_in = !module_ && recorded_.used_foreign_product(step) && !file.by_key &&
                               !inert_ && !(data_kind_ && used_as_it_is());
  return first_of(
      {{Rule::BuiltElsewhere, may_be_built_in}, {Rule::FilesNotRecorded, !own.covers(kFiles)}});
}

// No step imported it, and this one imports from its package, so that its recording would show
// that.
bool FileEvidence::is_unused_module(size_t step) const {
  const bool from_image =
      at_.in.pipeline.steps[step].order.producers.intersects(recorded_.image_builders());
  return !module_ && file.file_kind == lang::FileKind::Module && !file.change.hides_files() &&
         !applies(Rule::ModuleOfOtherPackage, !imports_package(step)) &&
         (from_image || !recorded_.used_foreign_product(step));
}

CoverageGap FileEvidence::gap_in_maps(size_t step, bool declared) const {
  const auto& maps = recorded_.evidence()->maps;
  if (applies(Rule::Unmapped, !mapped_for(step))) return Rule::Unmapped;
  for (size_t map = 0; map < maps.size(); ++map) {
    if (applies(Rule::OtherMapIncomplete, recorded_.serves(map, step) && !recorded_.trusted(map)))
      return Rule::OtherMapIncomplete;
  }
  const OwnRecording& own = recorded_.own(step);
  for (const lang::BuildImpact& build : file.builds) {
    if (!recorded_.serves(build.map, step)) continue;
    const uint32_t kernels = evidence::kernels_of(maps[build.map].backend);
    const CoverageGap gap = first_of(
        {{Rule::MapOfOtherCommit, maps[build.map].commit != own.recording->commit},
         {Rule::LaunchedOnOtherBackend, kernels != 0 && (own.recording->launched & ~kernels) != 0},
         {Rule::KernelsNotRecorded, build.device && !own.covers(kernels)},
         {Rule::HostCodeNotRecorded, build.host && !own.covers(kFiles)},
         {Rule::HostCodeUntraceable, build.host_untraceable},
         {Rule::MappedBuildUnused, declared && !recorded_.uses_build(build.map, step)}});
    if (gap) return gap;
  }
  return std::nullopt;
}

// No step imported, opened or looked for the file. It can still matter by being built into
// something, unless the builds were compared, or nothing is built from files of its kind.
CoverageGap FileEvidence::gap_of_unread_file(size_t step, bool declared) const {
  const bool by_sources = at_.diff_scope == nullptr;
  const bool single_tests =
      at_.in.selects_tests(step) && (!by_sources || recorded_.own(step).has_tests());
  // A step of Python's alone runs nothing that was built from the repository.
  const bool only_python =
      recorded_.own(step).covers(evidence::kPythonStatements) && recorded_.runs_only_python(step);
  const bool may_be_built_in = by_sources && (!only_python || file.change.added());
  return first_of(
      {{Rule::UnreadButDeclared, declared},
       {Rule::UnreadLink, file.change.hides_files()},
       {Rule::UnreadWithoutSingleTests, !single_tests},
       {Rule::UnreadSource, may_be_built_in && file.file_kind == lang::FileKind::Compiled},
       {Rule::UnreadOfUnknownKind,
        by_sources && !only_python && !file.by_key && !inert_ && !data_kind_}});
}

bool FileEvidence::producer_output_unknown(size_t step) const {
  if (recorded_.image_builders().test(step)) return false;
  if (compared_ && at_.diff_scope->builders.test(step) && is_built_in()) return false;
  if (compared_ || file.builds.empty() || file.file_kind == lang::FileKind::Module)
    return !recorded_.own(step).covers(kFiles);
  if (!own_gap(step, false)) return false;
  // Where images are not listed, one that compiles the file is built by a step that does not say
  // so.
  return at_.in.config.images || declared_use.feeds().empty() || declared_use.match_of(step).rule;
}

}  // namespace whittle::select
