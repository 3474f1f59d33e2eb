#include "select/rules.h"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::select {
namespace {

using evidence::Fact;
using impact::FileImpact;
using pipeline::Step;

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

bool pipeline_knows(const pipeline::Pipeline& pipeline, const Change& change) {
  return std::any_of(pipeline.steps.begin(), pipeline.steps.end(), [&](const Step& step) {
    if (step.disabled) return false;
    const auto names = [&](const PathSet& set) {
      const PathPattern* pattern = set.names(change);
      // A linter's "**/*.py" says nothing of which tests use a file.
      return pattern != nullptr && !(step.options.gate && pattern->text().starts_with("**"));
    };
    return names(step.options.watch) || step.named.surely(change) ||
           (step.declared && std::any_of(step.declared->begin(), step.declared->end(), names));
  });
}

class Rules {
 public:
  Rules(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient)
      : in_(inputs),
        steps_(inputs.pipeline.steps),
        span_(span),
        witness_(witness),
        lenient_(lenient),
        out_(steps_.size()),
        consumers_(steps_.size()) {
    for (size_t i = 0; i < steps_.size(); ++i) {
      for (const size_t producer : steps_[i].producers.members()) consumers_[producer].set(i);
    }
    for (const docker::Image& image : span.images) {
      builders_.push_back(builders_of(image.spec(), in_.pipeline));
      users_.push_back(users_of(image.spec(), builders_.back()));
    }
  }

  Verdicts run() {
    definition();
    always();
    for (const FileImpact& file : span_.files) {
      const Witness::Knowledge knowledge = witness_.knowledge(file);
      const bool in_image = docker_input(file);
      const bool ruled = run_all_rule(file);
      watch(file);
      observed(file, knowledge);
      untested(file);
      no_proof(file, knowledge);
      if (!ruled && !in_image && !knowledge.known) unknown(file);
    }
    return std::move(out_);
  }

 private:
  Bitmap users_of(const config::Image& image, Bitmap users) const {
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (!image.name.empty() && steps_[i].options.image == image.name) users.set(i);
    }
    const bool named = users.any();
    Bitmap all = users;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (!named || steps_[i].upstream.intersects(builders_.back()) ||
          steps_[i].producers.intersects(users))
        all.set(i);
    }
    return all;
  }

  bool target_ignores(const Step& step, const Change& change) const {
    const config::Target* target = in_.config.target(step.target);
    return target != nullptr && target->ignore.match(change.path) != nullptr;
  }

  // Selects `steps` for one cause that the report should lead with.
  void sweep(const Bitmap& steps, Code code, const std::string& path, const std::string& cause) {
    const size_t count = steps.count();
    if (count == steps_.size()) {
      out_.select_all({code, path, cause + "; running everything"});
    } else if (count > 0) {
      out_.causes.push_back(
          {code, path,
           fmt::format("{}; running the {} that may use it", cause, counted(count, "step"))});
      for (const size_t step : steps.members())
        out_.select(step, code, path, [&] { return cause; });
    }
  }

  // Rule 1.
  bool run_all_rule(const FileImpact& file) {
    const std::string& path = file.change.path;
    if (span_.config_files.contains(path)) {
      out_.select_all(
          {Code::ConfigChanged, path, path + " configures the selection; running everything"});
      return true;
    }
    const PathPattern* pattern = in_.config.run_all.names(file.change);
    if (pattern != nullptr) {
      out_.select_all({Code::RunAllRule, path,
                       fmt::format("{} matches the run_all pattern {}; running everything", path,
                                   pattern->text())});
    }
    return pattern != nullptr;
  }

  // Rule 2.
  void definition() {
    const std::string path = span_.pipeline_files.size() == 1 ? *span_.pipeline_files.begin() : "";
    Bitmap changed;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (span_.redefined.contains(steps_[i].key)) changed.set(i);
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (!changed.test(i) && !steps_[i].producers.intersects(changed)) continue;
      out_.select(i, Code::DefinitionChanged, path, [&]() -> std::string {
        if (changed.test(i)) return "it is new, or its definition changed";
        return fmt::format("it may use the output of {}, whose definition changed",
                           steps_[(steps_[i].producers & changed).members().front()].key);
      });
    }
  }

  // Rule 3. True if an image knows the file.
  bool docker_input(const FileImpact& file) {
    const Change& change = file.change;
    const bool code_changed = std::any_of(file.builds.begin(), file.builds.end(),
                                          [](auto& build) { return build.code_changed; });
    bool known = false;
    std::set<std::string> reported;
    for (size_t i = 0; i < span_.images.size(); ++i) {
      const config::Image& spec = span_.images[i].spec();
      const auto input = span_.images[i].input(change);
      if (!input || (!input->named && (in_.config.ignores(change.path) ||
                                       spec.payload.match(change.path) != nullptr)))
        continue;
      known = known || input->certain;
      const std::string cause =
          fmt::format("{} is an input of the image ({})", change.path, input->where);
      if (spec.name.empty() && !reported.insert(cause).second) continue;
      Bitmap users;
      for (const size_t step : users_[i].members()) {
        if (!spec.serves(steps_[step].target)) continue;
        const bool mapped =
            witness_.mapped_for(file, step) || (builders_[i].test(step) && witness_.mapped(file));
        if (input->named || !(mapped || target_ignores(steps_[step], change))) {
          users.set(step);
        } else if (mapped && code_changed && builders_[i].test(step)) {
          out_.select(step, Code::ImageInput, change.path, [&] {
            return fmt::format("it compiles {} ({})", change.path, input->where);
          });
        }
      }
      sweep(users, Code::ImageInput, change.path, cause);
    }
    return known;
  }

  // Rule 4.
  void always() {
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i].options.always && !only_docs_changed(steps_[i], span_))
        out_.select(i, Code::Always, "", [] { return "it always runs"; });
    }
  }

  void watch(const FileImpact& file) {
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (const PathPattern* pattern = steps_[i].options.watch.may_match(file.change)) {
        out_.select(i, Code::Watched, file.change.path,
                    [&] { return "it watches " + pattern->text(); });
      }
    }
  }

  // Rule 5.
  void observed(const FileImpact& file, Witness::Knowledge knowledge) {
    Bitmap told;
    Bitmap passed_on;
    const auto tell = [&](size_t step, const impact::Touch& touch, const std::string& producer) {
      if (told.test(step)) return;
      told.set(step);
      out_.observed.set(step);
      out_.select(step, code_of(touch.fact), file.change.path, [&] {
        return producer.empty()
                   ? touch.detail
                   : fmt::format("it may use the output of {}, which {}", producer, touch.detail);
      });
    };
    for (const impact::Touch& touch : file.touches) {
      const std::vector<size_t> observers = witness_.observers(touch);
      if (lenient_ && observers.size() > 1 && observers.size() * 2 > witness_.recorded_steps())
        continue;
      for (const size_t step : observers) tell(step, touch, "");
      for (const size_t producer : observers) {
        if (passed_on.test(producer)) continue;
        if (touch.fact != Fact::Read) passed_on.set(producer);
        for (const size_t step : consumers_[producer].members()) {
          // Reading source code is compiling or packaging it, and the step's own recording says
          // more.
          const bool only_built =
              touch.fact == Fact::Read && (knowledge.module || witness_.mapped_for(file, step));
          if (!only_built) tell(step, touch, steps_[producer].key);
        }
      }
    }
  }

  void untested(const FileImpact& file) {
    report_untested(file, file.untested, std::nullopt);
    for (const impact::BuildImpact& build : file.builds) {
      Strings names;
      for (const impact::BuildImpact::Kernel& kernel : build.kernels) {
        if (!witness_.ever_launched(kernel)) names.push_back(kernel.name);
      }
      report_untested(file, names, build.map);
    }
  }

  void report_untested(const FileImpact& file, const Strings& kernels, std::optional<size_t> map) {
    for (const std::string& name : kernels) {
      const UntestedKernel entry{file.change.path, name};
      if (!has(out_.untested, entry)) out_.untested.push_back(entry);
    }
    for (size_t i = 0; !kernels.empty() && i < steps_.size(); ++i) {
      if ((map && !witness_.serves(*map, i)) || declaration(steps_[i], file.change) == nullptr)
        continue;
      out_.select(i, Code::UntestedKernel, file.change.path, [&] {
        return "it declares the file, and no recorded step runs " + kernels.front();
      });
    }
  }

  // Rule 6.
  void no_proof(const FileImpact& file, Witness::Knowledge knowledge) {
    const Change& change = file.change;
    const bool user_ignores = in_.config.user_ignore.match(change.path) != nullptr;
    Bitmap scripted;  // the file is as good as part of their commands
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (consumers_[i].any() && steps_[i].named.file(change) != nullptr) scripted.set(i);
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      const PathPattern* declared = declaration(step, change);
      const std::string* word = declared != nullptr ? nullptr : step.named.file_or_folder(change);
      if (declared == nullptr && word == nullptr) word = step.also_named.file_or_folder(change);
      const bool pathless = !step.declared && !user_ignores && !target_ignores(step, change);
      if (declared == nullptr && word == nullptr && !pathless &&
          !step.producers.intersects(scripted))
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
                                     steps_[(step.producers & scripted).members().front()].key);
        return in_.evidence == nullptr ? why : fmt::format("{}, and {}", why, silence);
      });
    }
  }

  // Rule 7.
  void unknown(const FileImpact& file) {
    const Change& change = file.change;
    if (in_.config.ignores(change.path) || witness_.mapped(file) ||
        span_.pipeline_files.contains(change.path))
      return;
    // A change can neither vouch for an old file by declaring it, nor orphan one by deleting its
    // step.
    const bool known_now = pipeline_knows(in_.pipeline, change);
    const bool known_before =
        span_.old_pipeline ? pipeline_knows(*span_.old_pipeline, change) : known_now;
    if (change.added() ? known_now : change.deleted() ? known_before : known_now && known_before)
      return;
    Bitmap steps;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (!target_ignores(steps_[i], change)) steps.set(i);
    }
    sweep(steps, Code::UnknownFile, change.path, "nothing says which steps use " + change.path);
  }

  const Inputs& in_;
  const std::vector<Step>& steps_;
  const Span& span_;
  const Witness& witness_;
  bool lenient_;
  Verdicts out_;
  std::vector<Bitmap> consumers_;  // of each step's output
  std::vector<Bitmap> builders_;   // of each image
  std::vector<Bitmap> users_;
};

}  // namespace

Verdicts apply_rules(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient) {
  return Rules(inputs, span, witness, lenient).run();
}

const PathPattern* declaration(const Step& step, const Change& change) {
  if (!step.declared) return nullptr;
  for (const PathSet& set : *step.declared) {
    if (const PathPattern* pattern = set.may_match(change)) return pattern;
  }
  return nullptr;
}

bool only_docs_changed(const Step& step, const Span& span) {
  return !step.docs.include.empty() &&
         std::all_of(span.files.begin(), span.files.end(), [&](const FileImpact& file) {
           return step.docs.match(file.change.path) != nullptr &&
                  (!step.declared || step.declared->back().match(file.change.path) == nullptr);
         });
}

}  // namespace whittle::select
