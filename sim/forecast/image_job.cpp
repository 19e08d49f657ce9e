#include "sim/forecast/image_job.hpp"

#include <fmt/format.h>

#include "sim/model/network/network.hpp"

namespace spillcast {

void suit_job_to_model(Scenario& scenario, const Model& model) {
  if (!takes_samples(model.graph)) return;
  Job& job = scenario.job;
  const std::string name = printable(model.name);
  if (scenario.engine.name && job.kind != JobKind::train) {
    throw bad_input(scenario.engine.name->where,
                    fmt::format("{} is modelled only for language models, and {} is none",
                                scenario.engine.name->text, name),
                    "Leave the engine out.");
  }
  if (job.kind == JobKind::generate && scenario.given("job.kind"))
    throw bad_input("job.kind", name + " is no language model, so it cannot generate",
                    "Use forward or train.");
  if (job.kind == JobKind::generate) job.kind = JobKind::forward;
  for (const auto& [key, count] : {std::pair{"job.prompt", &job.prompt},
                                   {"job.output", &job.output},
                                   {"job.depth", &job.depth},
                                   {"job.sequence", &job.sequence}}) {
    if (*count > 0 && scenario.given(key))
      scenario.warnings.push_back(fmt::format("{} reads no tokens, so {} has no effect.", name, key));
    *count = 0;
  }
}

}  // namespace spillcast
