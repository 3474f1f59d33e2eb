#include "ci/buildkite/jobs.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/unicode.h"
#include "base/yaml/write.h"
#include "ci/buildkite/shell.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

bool allows_failure(const Step& step, const std::string& dependency) {
  const std::vector<Node> entries = dependencies_of(step.attributes);
  return step.attributes["allow_dependency_failure"].text() == "true" ||
         any(entries, [&](const Node& entry) {
           return key_in(entry) == dependency && entry["allow_failure"].text() == "true";
         });
}

class Batch {
 public:
  Batch(const std::vector<Step>& steps, std::vector<size_t> members)
      : steps_(steps), members_(std::move(members)) {
    // A step has more upstream than anything that it depends on.
    std::map<size_t, size_t> rank;
    for (const size_t member : members_) rank[member] = inside(member).size();
    std::stable_sort(members_.begin(), members_.end(),
                     [&](size_t a, size_t b) { return rank[a] < rank[b]; });
  }

  Strings keys() const {
    Strings all;
    for (const size_t member : members_) all.push_back(steps_[member].key);
    return all;
  }

  Step merge(std::optional<RecordOptions> record) const {
    if (!any(members_, [&](size_t member) { return is_recorded(steps_[member]); })) record.reset();
    Step job = steps_[members_.front()];
    const Node env = shared_env();
    job.key = job.label = job.job;
    job.work.command = script(env, record);
    job.options.record = false;
    job.options.map.clear();
    job.disabled = false;
    for (const size_t member : members_) {
      job.order.upstream |= steps_[member].order.upstream;
      job.behind_block = job.behind_block || steps_[member].behind_block;
      job.records_tests = job.records_tests || steps_[member].records_tests;
    }
    Node node = Node::map()
                    .with("label", Node::string(job.key))
                    .with("key", Node::string(job.key))
                    .with("command", Node::string(job.work.command));
    for (const auto& [key, value] : job.attributes.entries()) {
      if (!is_own_in_batch(key.text())) node = node.with(key.text(), value);
    }
    if (!env.entries().empty()) node = node.with("env", env);
    if (const int minutes = timeout(); minutes > 0)
      node = node.with("timeout_in_minutes", Node::scalar(std::to_string(minutes), true, {}));
    job.attributes = with_lists(node);
    if (record) job.attributes = uploading_recordings(job.attributes, *record);
    return job;
  }

 private:
  // The members that it waits for.
  std::vector<size_t> inside(size_t member) const {
    std::vector<size_t> found;
    for (const size_t other : all_) {
      if (steps_[member].order.upstream.test(other)) found.push_back(other);
    }
    return found;
  }

  Node shared_env() const {
    Node env = Node::map();
    for (const auto& [name, value] : steps_[members_.front()].attributes["env"].entries()) {
      const auto same = [&, name = name, value = value](size_t member) {
        return yaml::digest(steps_[member].attributes["env"][name.text()]) == yaml::digest(value);
      };
      if (std::all_of(members_.begin(), members_.end(), same)) env = env.with(name.text(), value);
    }
    return env;
  }

  // 0 unless each member has one.
  int timeout() const {
    int64_t total = 0;
    for (const size_t member : members_) {
      const auto minutes = parse_int(steps_[member].attributes["timeout_in_minutes"].text());
      if (!minutes || *minutes <= 0) return 0;
      total += std::min<int64_t>(*minutes, 100000);
    }
    return static_cast<int>(total);
  }

  Node with_lists(Node node) const {
    std::vector<Node> needs;
    std::vector<Node> artifacts;
    bool positional = false;
    bool named = false;
    for (const size_t member : members_) {
      const Step& step = steps_[member];
      positional = positional || step.waits_by_position;
      named = named || step.attributes["depends_on"].present();
      for (const Node& entry : dependencies_of(step.attributes)) needs.push_back(entry);
      for (const Node& path : step.attributes["artifact_paths"].as_scalars("artifact_paths"))
        artifacts.push_back(path);
    }
    if (named && !positional) node = node.with("depends_on", Node::list(needs));
    return artifacts.empty() ? node : node.with("artifact_paths", Node::list(artifacts));
  }

  // A failure stops only the members that depend on the one that failed. The job ends with its
  // status, which a `retry` may go by.
  std::string script(const Node& shared, const std::optional<RecordOptions>& record) const {
    std::string out = "whittle_status=0\n";
    for (const size_t member : members_) {
      const Step& step = steps_[member];
      std::string own;
      for (const auto& [name, value] : step.attributes["env"].entries()) {
        if (!shared[name.text()].present())
          own += "export " + shell_word(name.text()) + "=" + shell_text(value.text()) + "\n";
      }
      own += record && is_recorded(step) ? recorded_command(step, step.work.command, *record, {})
                                         : in_another_shell(step);
      std::string ready = "true";
      for (const size_t other : inside(member)) {
        if (step.order.depends_on.test(other) && !allows_failure(step, steps_[other].key))
          ready += fmt::format(" && [ \"$$whittle_{}\" = ok ]", other);
      }
      const bool soft = step.attributes["soft_fail"].as_bool("soft_fail", false);
      out += fmt::format(
          "whittle_{0}=failed\nif {1}; then\necho --- {2}\nif (\n{3}\n); then whittle_{0}=ok; else "
          "{4}; echo {2} failed; fi\nelse echo {2} did not run; fi\n",
          member, ready, shell_word(printable(step.key)), own,
          soft ? fmt::format("whittle_{}=ok", member) : "whittle_status=$$?");
    }
    if (record) out += upload_command(steps_[members_.front()].attributes, *record);
    return out + "exit $$whittle_status";
  }

  const std::vector<Step>& steps_;
  std::vector<size_t> members_;
  const std::vector<size_t> all_ = members_;
};

Node with_job_keys(const Node& attributes, const Pipeline& original, const std::string& own) {
  std::vector<Node> entries;
  bool changed = false;
  for (const Node& entry : dependencies_of(attributes)) {
    const Step* step = original.find(key_in(entry));
    const std::string& key = step != nullptr ? step->job : key_in(entry);
    const bool repeated = any(entries, [&](const Node& other) {
      return yaml::digest(other) == yaml::digest(with_key(entry, key));
    });
    changed = changed || key != key_in(entry) || key == own || repeated;
    if (key != own && !repeated) entries.push_back(with_key(entry, key));
  }
  return changed ? attributes.with("depends_on", Node::list(entries)) : attributes;
}

void rewrite(std::vector<Item>& items, const Pipeline& original, const pipeline::StepSet& absorbed,
             Jobs& jobs) {
  std::erase_if(items, [&](const Item& item) {
    return item.kind == Item::Kind::Step && absorbed.test(item.step);
  });
  for (Item& item : items) {
    if (item.kind == Item::Kind::Step) {
      Step& step = jobs.pipeline.steps[item.step];
      step.attributes = with_job_keys(step.attributes, original, step.key);
      if (!step.options.batch.empty()) item.key = step.key;
    } else {
      item.attributes = with_job_keys(item.attributes, original, "");
    }
    rewrite(item.members, original, absorbed, jobs);
  }
}

}  // namespace

pipeline::StepSet running_steps(const select::Decision& decision) {
  pipeline::StepSet running;
  for (size_t i = 0; i < decision.steps.size(); ++i) {
    if (decision.steps[i].run) running.set(i);
  }
  return running;
}

Jobs jobs_of(const Pipeline& pipeline, const pipeline::StepSet& running,
             const std::optional<RecordOptions>& record) {
  Jobs jobs{pipeline, {}, std::vector<Strings>(pipeline.steps.size())};
  std::map<std::string, pipeline::StepSet> batches;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    jobs.members[i] = {pipeline.steps[i].key};
    if (!pipeline.steps[i].options.batch.empty()) {
      batches[pipeline.steps[i].job].set(i);
    } else if (running.test(i)) {
      jobs.running.set(i);
    }
  }
  if (batches.empty()) return jobs;
  pipeline::StepSet absorbed;
  for (const auto& [key, members] : batches) {
    const bool runs = members.intersects(running);
    const std::vector<size_t> chosen = (runs ? members & running : members).members();
    const Batch batch(pipeline.steps, chosen);
    const size_t first = chosen.front();
    jobs.pipeline.steps[first] = batch.merge(runs ? record : std::nullopt);
    jobs.members[first] = batch.keys();
    if (runs) jobs.running.set(first);
    for (const size_t member : members.members()) {
      if (member != first) absorbed.set(member);
    }
    // Whatever waits for a member waits for the batch.
    for (size_t i = 0; i < pipeline.steps.size(); ++i) {
      pipeline::StepSet& upstream = jobs.pipeline.steps[i].order.upstream;
      if (!upstream.intersects(members)) continue;
      upstream = upstream - members;
      if (!members.test(i)) upstream.set(first);
    }
  }
  rewrite(jobs.pipeline.items, pipeline, absorbed, jobs);
  return jobs;
}

}  // namespace whittle::ci::buildkite
