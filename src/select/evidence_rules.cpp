// The rules that weigh the evidence: 5 and 6.
#include <fmt/core.h>

#include <algorithm>

#include "base/budget.h"
#include "select/rules.h"

namespace whittle::select {

using evidence::Fact;
using lang::FileImpact;
using pipeline::Step;

namespace {

Code code_of(Fact fact) {
  switch (fact) {
    case Fact::Launched:
    case Fact::Traced:
      return Code::KernelLaunched;
    case Fact::Loaded:
      return Code::BinaryLoaded;
    case Fact::Read:
      return Code::FileRead;
    case Fact::Imported:
      return Code::ModuleImported;
    case Fact::Sought:
      return Code::NameSought;
    case Fact::Listed:
      return Code::FolderListed;
    case Fact::Reflected:
    case Fact::Named:
    case Fact::Examined:
      return Code::NameUsed;
    default:
      return Code::FunctionEntered;
  }
}

}  // namespace

void Rules::observed(const FileImpact& file, Witness::Knowledge knowledge) {
  Bitmap told;
  Bitmap passed_on;
  const auto tell = [&](size_t step, const lang::Touch& touch, const std::string& producer) {
    if (told.test(step)) return;
    told.set(step);
    out_.observed.set(step);
    out_.select(step, code_of(touch.fact), file.change.path, [&] {
      return producer.empty()
                 ? touch.detail
                 : fmt::format("it may use the output of {}, which {}", producer, touch.detail);
    });
  };
  for (const lang::Touch& touch : file.touches) {
    const std::vector<size_t> observers = witness_.observers(touch);
    Budget::spend(200 + 20 * observers.size());
    if (lenient_ && observers.size() > 1 && observers.size() * 2 > witness_.recorded_steps())
      continue;
    for (const size_t step : observers) tell(step, touch, "");
    for (const size_t producer : observers) {
      if (passed_on.test(producer)) continue;
      if (touch.fact != Fact::Read) passed_on.set(producer);
      Budget::spend(50 + steps_.size() / 16);
      if (!consumers_[producer].any()) continue;
      for (const size_t step : (consumers_[producer] - told).members()) {
        Budget::spend(20);
        // Reading source code is compiling or packaging it, and the step's own recording says
        // more.
        const bool only_built =
            touch.fact == Fact::Read && (knowledge.module || witness_.mapped_for(file, step));
        if (!only_built) tell(step, touch, steps_[producer].key);
      }
    }
  }
}

void Rules::untested(const FileImpact& file) {
  report_untested(file, file.untested, std::nullopt);
  for (const lang::BuildImpact& build : file.builds) {
    Strings names;
    for (const lang::BuildImpact::Kernel& kernel : build.kernels) {
      if (!witness_.ever_launched(kernel)) names.push_back(kernel.name);
    }
    report_untested(file, names, build.map);
  }
}

void Rules::report_untested(const FileImpact& file, const Strings& kernels,
                            std::optional<size_t> map) {
  for (const std::string& name : kernels) {
    if (reported_.emplace(file.change.path, name).second)
      out_.untested.push_back({file.change.path, name});
  }
  for (size_t i = 0; !kernels.empty() && i < steps_.size(); ++i) {
    if ((map && !witness_.serves(*map, i)) || declaration(steps_[i], file.change) == nullptr)
      continue;
    out_.select(i, Code::UntestedKernel, file.change.path, [&] {
      return "it declares the file, and no recorded step runs " + kernels.front();
    });
  }
}

void Rules::no_proof(const FileImpact& file, Witness::Knowledge knowledge) {
  const Change& change = file.change;
  const bool user_ignores = in_.config.user_ignore.match(change.path) != nullptr;
  Bitmap scripted;  // the file is as good as part of their commands
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (consumers_[i].any() && steps_[i].paths.named.file(change) != nullptr) scripted.set(i);
  }
  for (size_t i = 0; i < steps_.size(); ++i) {
    // Whatever its patterns say, the answer would be the same.
    if (out_.excused.test(i) && witness_.silence(i, file, knowledge, true).empty()) continue;
    const Step& step = steps_[i];
    const PathPattern* declared = declaration(step, change);
    const std::string* word =
        declared != nullptr ? nullptr : step.paths.named.file_or_folder(change);
    if (declared == nullptr && word == nullptr) word = step.paths.also_named.file_or_folder(change);
    const bool pathless = !step.paths.declared && !user_ignores && !target_ignores(step, change);
    if (declared == nullptr && word == nullptr && !pathless &&
        !step.order.producers.intersects(scripted))
      continue;
    const std::string_view silence = witness_.silence(i, file, knowledge, declared != nullptr);
    if (silence.empty()) {
      out_.excused.set(i);
      continue;
    }
    const Code code = declared != nullptr           ? Code::DeclaredPath
                      : word == nullptr && pathless ? Code::NoDeclaredPaths
                                                    : Code::NamedInCommand;
    out_.select(i, code, change.path, [&] {
      const std::string why =
          declared != nullptr ? "it declares " + declared->text()
          : word != nullptr   ? "its commands name " + *word
          : pathless          ? "it declares no paths"
                     : fmt::format("it may use the output of {}, whose commands name the file",
                                   steps_[(step.order.producers & scripted).members().front()].key);
      return in_.evidence == nullptr ? why : fmt::format("{}, and {}", why, silence);
    });
  }
}

}  // namespace whittle::select
