#include "gui/layout/studies.hpp"

#include <array>
#include <utility>

#include "api/engine_names.hpp"
#include "api/flags.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "gui/layout/inputs.hpp"

namespace spillcast::gui {
namespace {

std::string flag(const char* name, const std::string& value) {
  return value.empty() ? "" : std::string(" ") + name + " " + shell_quoted(value);
}

/// A command's search would hold any key of the plan that a flag sets, and a page's search holds none.
std::string flags_for_search(std::vector<Setting> settings) {
  std::erase_if(settings, [](const Setting& setting) {
    return setting.key.starts_with("plan.") && setting.key != "plan.margin";
  });
  return to_flags({.settings = std::move(settings)});
}

PlanPassage passage_of(const PlanChoice& choice, std::size_t rank) {
  const bool has_engine = !choice.command.empty();
  return {.heading = rank == 0   ? "Best plan"
                     : rank == 1 ? "Other kinds of plan"
                                 : "",
          .title = std::to_string(rank + 1) + ". " + choice.kind,
          .text = rank == 0 ? choice.prediction.verdict + " " + choice.reason : choice.reason,
          .code = has_engine ? choice.command : set_flags(choice.chosen),
          .command = has_engine ? choice.command : "spillcast predict " + to_flags(choice.scenario),
          .scenario = choice.scenario.settings};
}

}  // namespace

PlanOptions options_of(const PlanForm& form) {
  PlanOptions options{.goal = form.goal, .engine = form.engine};
  if (!form.margin.empty()) options.margin = parse_size(form.margin, "Margin");
  if (!form.target.empty()) options.target = parse_speed(form.target, "Target");
  return options;
}

SweepOptions options_of(const SweepForm& form) {
  SweepOptions options;
  for (const std::string& text : form.vary) options.vary.push_back(parse_variation(text));
  if (form.best) options.best.emplace();
  return options;
}

std::string command_of(const std::vector<Setting>& settings, const PlanForm& form) {
  return "spillcast plan " + flags_for_search(settings) +
         flag("--goal", form.goal == Goal::throughput ? "throughput" : "") + flag("--for", form.engine) +
         flag("--margin", form.margin) + flag("--target", form.target);
}

std::string command_of(const std::vector<Setting>& settings, const SweepForm& form) {
  std::string command =
      "spillcast sweep " + (form.best ? flags_for_search(settings) : to_flags({.settings = settings}));
  for (const std::string& text : form.vary) command += flag("--vary", text);
  return command + (form.best ? " --best" : "");
}

std::vector<Suggestion> suggestions_for(const std::vector<Setting>& settings) {
  const bool on_gpu =
      value_of(settings, "machine.gpu") != "none" && value_of(settings, "machine.device") != "cpu";
  const bool planned = value_of(settings, "engine.name").empty();
  const std::string flags(flags_to_vary(value_of(settings, "engine.name")));
  const std::array<std::pair<bool, Suggestion>, 18> all{{
      {true, {"job.batch", "1..128:x2"}},
      {generates(settings), {"job.prompt", "128..8192:x2"}},
      {generates(settings), {"job.depth", "0,512..32768:x2"}},
      {!value_of(settings, "job.sequence").empty(), {"job.sequence", "128..8192:x2"}},
      {true, {"machine.ram", "16GiB..1024GiB:x2"}},
      {true, {"machine.ram_kind", "DDR4-2400,DDR4-3200,DDR5-4800..6400:800"}},
      {true, {"machine.ram_channels", "2,4,8,12"}},
      {true, {"machine.disk_read", "0.5GB/s,2GB/s,3.5..28GB/s:x2"}},
      {on_gpu, {"machine.gpu", "t4,rtx-3060,rtx-3090,rtx-4090,rtx-5090"}},
      {on_gpu, {"machine.gpu_memory", "8GiB..96GiB:8GiB"}},
      {on_gpu, {"machine.pcie", "3.0 x4,3.0 x8,3.0 x16,4.0 x16,5.0 x16"}},
      {!value_of(settings, "machine.budget").empty(), {"machine.budget", "64MiB..4GiB:x2"}},
      {true, {"machine", ""}},
      {true, {"model.weights", "fp16,int8,int4"}},
      {!flags.empty(), {"engine.args", flags}},
      {planned && on_gpu, {"plan.weights.gpu", "0..1:0.1"}},
      {planned && on_gpu, {"plan.host_memory", "pinned,pageable,mmap,managed"}},
      {planned, {"plan.prefetch", "0..4"}},
  }};
  std::vector<Suggestion> suggestions;
  for (const auto& [applies, suggestion] : all) {
    if (applies) suggestions.push_back(suggestion);
  }
  return suggestions;
}

std::vector<PlanPassage> passages_of(const PlanResult& result) {
  std::vector<PlanPassage> passages;
  const Prediction& best = result.best.prediction;
  passages.push_back(best.fits ? passage_of(result.best, 0)
                               : PlanPassage{.heading = "No plan fits",
                                             .text = best.verdict,
                                             .scenario = result.best.scenario.settings});
  for (const PlanChoice& choice : result.alternatives)
    passages.push_back(passage_of(choice, passages.size()));
  const char* heading = "What would fit";
  for (const Remedy& remedy : best.remedies) {
    passages.push_back(
        {.heading = std::exchange(heading, ""), .text = remedy.description, .edits = settings_of(remedy)});
  }
  heading = "Advice";
  for (const Advice& advice : result.advice) {
    passages.push_back(
        {.heading = std::exchange(heading, ""), .text = advice.sentence, .edits = advice.settings});
  }
  heading = "Warnings";
  for (const std::string& warning : result.warnings)
    passages.push_back({.heading = std::exchange(heading, ""), .text = warning});
  return passages;
}

}  // namespace spillcast::gui
