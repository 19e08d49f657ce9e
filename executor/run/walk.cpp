#include "executor/run/walk.hpp"

#include <array>
#include <utility>

namespace spillcast {

Walk::Walk(const Schedule& schedule, Device& device, Tasks tasks)
    : schedule_(schedule), device_(device), tasks_(std::move(tasks)), submitted_(schedule.streams.size()) {
  for (const Phase& phase : schedule.phases) {
    PhaseNotes& notes = phases_.emplace_back();
    notes.awaited.resize(phase.steps.size());
    for (const Step& step : phase.steps) {
      notes.names.push_back(step_name(schedule, phase, step));
      for (const Wait& wait : step.waits) {
        if (phase.steps[wait.step].stream != step.stream) notes.awaited[wait.step] = true;
      }
    }
  }
}

void Walk::record(std::int64_t step_limit, Measurement& result) {
  const std::vector<std::int64_t> counts =
      step_limit > 0 ? traced_iterations(schedule_, step_limit) : std::vector<std::int64_t>(phases_.size());
  std::int64_t steps = 0;
  for (std::size_t index = 0; index < counts.size(); ++index)
    steps += counts[index] * std::ssize(schedule_.phases[index].steps);
  result.steps.resize(steps);
  result.all_recorded = counts.back() == schedule_.phases.back().iterations;
  StepRecord* records = result.steps.data();
  for (std::size_t index = 0; index < counts.size(); ++index) {
    phases_[index].records = records;
    phases_[index].iterations_to_record = counts[index];
    records += counts[index] * std::ssize(schedule_.phases[index].steps);
  }
  origin_ = device_.now();
}

double Walk::run_phase(std::int32_t index, std::int64_t iterations) {
  const double start = device_.now();
  const Phase& phase = schedule_.phases[index];
  PhaseNotes& notes = phases_[index];
  const std::int64_t recorded = std::exchange(notes.iterations_to_record, 0);
  // Each step's ticket in the last two iterations, by the iteration's parity.
  std::array<std::vector<Ticket>, 2> tickets;
  tickets.fill(std::vector<Ticket>(phase.steps.size()));
  for (std::int64_t iteration = 0; iteration < iterations; ++iteration) {
    for (std::int32_t number = 0; number < std::ssize(phase.steps); ++number) {
      const Step& step = phase.steps[number];
      Order order{.stream = step.stream,
                  .task = tasks_(phase, step, iteration),
                  .name = notes.names[number],
                  .layer = schedule_.operation_of(step).layer,
                  .awaited = notes.awaited[number]};
      for (const Wait& wait : step.waits) {
        if (wait.iterations_back <= iteration)
          order.waits.push_back(tickets[(iteration - wait.iterations_back) % 2][wait.step]);
      }
      if (iteration < recorded) {
        order.record = notes.records++;
        *order.record = {.phase = index, .step = number, .iteration = iteration};
      }
      tickets[iteration % 2][number] = {step.stream, ++submitted_[step.stream]};
      device_.submit(std::move(order));
    }
  }
  device_.drain();
  return device_.now() - start;
}

void Walk::warm_up(Status& status) {
  std::int64_t steps = 0;
  for (const Phase& phase : schedule_.phases) steps += std::ssize(phase.steps);
  status.begin("Warming up", steps);
  for (std::int32_t index = 0; index < std::ssize(schedule_.phases); ++index) run_phase(index, 1);
}

void Walk::finish(const Binding& binding, Measurement& result) {
  result.repairs = device_.complete_records();
  std::erase_if(result.steps, [](const StepRecord& step) { return step.end == 0; });
  for (StepRecord& step : result.steps) {
    step.start -= origin_;
    step.end -= origin_;
  }
  for (std::string& warning : device_.warnings()) result.warnings.push_back(std::move(warning));
  for (const DirectFile* file : binding.files()) {
    if (!file->is_direct()) result.warnings.push_back(page_cache_warning(*file));
  }
}

}  // namespace spillcast
