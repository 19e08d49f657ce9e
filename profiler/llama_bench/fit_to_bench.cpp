#include "profiler/llama_bench/fit_to_bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/parallel.hpp"
#include "profiler/llama_bench/bench_scenario.hpp"
#include "sim/forecast/forecast.hpp"
#include "sim/model/model_shelf.hpp"

namespace spillcast {
namespace {

constexpr int most_rounds = 12;
constexpr int most_halvings = 5;
/// A round that lowers the misfit by less than this is the last.
constexpr double least_gain = 0.01;
/// All in logarithms: how far a test differs from run to run, the step of a derivative, and the longest move
/// that one linearisation is trusted for.
constexpr double noise = 0.02;
constexpr double step = 0.05;
constexpr double longest_move = 0.7;
/// A figure that moves the tests by less than this share of its own change is left out of the profile.
constexpr double least_bearing = 0.05;

/// A figure that the fit may move.
struct Knob {
  double start;
  /// How far machines differ in it, as a logarithm.
  double doubt;
  std::function<void(Profile&, MachineSpec&, double)> set;
  /// The logarithm of its value over `start`.
  double position = 0;
  /// For each test, the derivative of the logarithm of its time.
  std::vector<double> slopes;
};

std::vector<Knob> knobs_of(const Situation& situation) {
  const Machine& machine = situation.machine();
  std::vector<Knob> knobs;
  const auto add_rate = [&](const char* key, std::optional<double> MachineSpec::*member, double start) {
    const bool measured = (situation.scenario.machine.*member).has_value();
    knobs.push_back({start, measured ? 0.05 : 0.5, [=](Profile& profile, MachineSpec& spec, double value) {
                       set_rate(profile, key, value);
                       spec.*member = value;
                     }});
  };
  const auto add_cost = [&](Cost cost, double start, double doubt) {
    knobs.push_back(
        {start, doubt, [=](Profile& profile, MachineSpec&, double value) { profile.costs[cost] = value; }});
  };
  // What the RAM gives. What a few cores can draw of it follows from memcpy.
  add_rate("ram_bandwidth", &MachineSpec::ram_bandwidth, machine.cpu.fabric_bytes_per_s);
  add_rate("disk_read", &MachineSpec::disk_read, machine.disk.read_bytes_per_s);
  add_cost(Cost::memcpy, machine.cpu.memcpy_bytes_per_s, 0.3);
  if (!machine.gpus.empty()) {
    const bool fitted = machine.profile && machine.profile->costs.contains(Cost::gpu_memory_speed);
    add_cost(Cost::gpu_memory_speed, fitted ? machine.profile->costs.at(Cost::gpu_memory_speed) : 1, 0.1);
    if (!machine.unified())
      add_rate("link_h2d", &MachineSpec::link_h2d, machine.gpus.front().link.h2d_bytes_per_s);
  }
  for (const EngineConstant& constant : engine_constant_table) {
    knobs.push_back({machine.engine.*constant.member, std::log(constant.highest / constant.lowest) / 4,
                     [&constant](Profile& profile, MachineSpec&, double value) {
                       profile.engine_constants[std::string(constant.name)] = value;
                     }});
  }
  return knobs;
}

/// What the fit makes least: the squares of the errors and of the knobs' moves, each in units of its spread.
double misfit(const std::vector<Knob>& knobs, const std::vector<double>& errors) {
  double sum = 0;
  for (const double error : errors) sum += std::pow(error / noise, 2);
  for (const Knob& knob : knobs) sum += std::pow(knob.position / knob.doubt, 2);
  return sum;
}

class Fit {
 public:
  Fit(std::vector<BenchTest> tests, std::vector<Situation> situations, Profile base)
      : tests_(std::move(tests)), situations_(std::move(situations)), base_(std::move(base)) {}

  /// For each test, the logarithm of its predicted time over its measured one.
  std::vector<double> residuals(const std::vector<Knob>& knobs) const {
    std::vector<double> values(tests_.size());
    for_each_index(tests_.size(), [&](std::size_t index) {
      const BenchTest& test = tests_[index];
      const Forecast result = forecast(turned(situations_[index], knobs));
      if (!result.fits) {
        throw bad_input(test.where, "this test would not run on the machine as it is described",
                        "Describe it with --here, or with --gpu, --ram and --set.");
      }
      values[index] = std::log(result.total().seconds * test.tokens_per_s /
                               static_cast<double>(test.prompt + test.output));
    });
    return values;
  }

  /// One Gauss-Newton round, which also drops the knobs that have no bearing. Returns whether it gained.
  bool improve(std::vector<Knob>& knobs, const std::stop_token& stop) const {
    const std::vector<double> now = residuals(knobs);
    for (Knob& knob : knobs) {
      if (stop.stop_requested()) throw Error(ErrorKind::cancelled, "", "stopped", "");
      // From both sides: where the faster of two kernels counts, one side hides that both must move.
      const double position = knob.position;
      knob.position = position - step;
      const std::vector<double> below = residuals(knobs);
      knob.position = position + step;
      knob.slopes = residuals(knobs);
      knob.position = position;
      for (std::size_t index = 0; index < now.size(); ++index)
        knob.slopes[index] = (knob.slopes[index] - below[index]) / (2 * step);
    }
    std::erase_if(knobs, [](const Knob& knob) {
      return knob.position == 0 &&
             std::ranges::all_of(knob.slopes, [](double slope) { return std::abs(slope) < least_bearing; });
    });
    const double to_beat = misfit(knobs, now);
    std::vector<Knob> moved = knobs;
    solve(moved, now);
    // Slopes do not show a limit that a move would run into, so a move that makes things worse is shortened.
    for (int halving = 0; halving <= most_halvings; ++halving) {
      if (const double gain = to_beat - misfit(moved, residuals(moved)); gain > 0) {
        knobs = std::move(moved);
        return gain > least_gain;
      }
      for (std::size_t which = 0; which < knobs.size(); ++which)
        moved[which].position = (moved[which].position + knobs[which].position) / 2;
    }
    return false;
  }

 private:
  Situation turned(Situation situation, const std::vector<Knob>& knobs) const {
    auto profile = std::make_shared<Profile>(base_);
    MachineSpec& spec = situation.scenario.machine;
    for (const Knob& knob : knobs) knob.set(*profile, spec, knob.start * std::exp(knob.position));
    spec.measured = profile;
    situation.built = build_machine(spec);
    return situation;
  }

  /// Least squares with each knob drawn to its start, by coordinate descent.
  static void solve(std::vector<Knob>& knobs, std::vector<double> errors) {
    constexpr int sweeps = 5000;
    const std::vector<Knob> before = knobs;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (std::size_t which = 0; which < knobs.size(); ++which) {
        Knob& knob = knobs[which];
        double curvature = std::pow(noise / knob.doubt, 2);
        double gradient = curvature * knob.position;
        for (std::size_t index = 0; index < errors.size(); ++index) {
          gradient += knob.slopes[index] * errors[index];
          curvature += knob.slopes[index] * knob.slopes[index];
        }
        const double moved =
            std::clamp(knob.position - gradient / curvature, before[which].position - longest_move,
                       before[which].position + longest_move);
        for (std::size_t index = 0; index < errors.size(); ++index)
          errors[index] += knob.slopes[index] * (moved - knob.position);
        knob.position = moved;
      }
    }
  }

  std::vector<BenchTest> tests_;
  std::vector<Situation> situations_;
  Profile base_;
};

/// The keys that say which machine it is, and not what it happens to be doing.
void describe_machine(const Situation& situation, bool ram_known, Profile& profile) {
  const Value scenario = to_value(situation.scenario);
  for (const auto& [key, field] : Field(scenario, "").at("machine").members()) {
    const bool passing =
        key.ends_with("_used") || key == "runtime" || key == "profile" || (key == "ram" && !ram_known);
    if (!passing) profile.machine.set(key, field.value());
  }
}

/// The CPU's figures are spelled out, since the defaults for them follow from keys that a later scenario may
/// change.
void fix_cpu(Situation& situation) {
  MachineSpec& spec = situation.scenario.machine;
  spec.cpu_cores = situation.machine().cpu.cores;
  spec.cpu_isa = situation.machine().cpu.isa;
  spec.cpu_clock = situation.machine().cpu.clock_hz;
}

void add_warnings(const Situation& situation, std::vector<std::string>& warnings) {
  const Forecast result = forecast(situation);
  for (const auto* source : {&situation.built.warnings, &situation.model->warnings, &result.warnings}) {
    for (const std::string& warning : *source) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
}

}  // namespace

BenchFit fit_to_bench(const std::string& path, const std::vector<KeyValue>& known, Profile& profile,
                      const std::stop_token& stop) {
  const std::vector<BenchTest> tests = read_bench_output(path);
  BenchFit outcome;
  ModelShelf models;
  std::vector<Situation> situations;
  for (const BenchTest& test : tests) {
    situations.push_back(situation_of(scenario_of(test, known, path.substr(0, path.rfind('/') + 1)), models));
    add_warnings(situations.back(), outcome.warnings);
  }
  // All tests ran on one machine, which has at least the cores that any of them used.
  Situation widest =
      *std::ranges::max_element(situations, {}, [](const Situation& one) { return one.machine().cpu.cores; });
  fix_cpu(widest);
  for (Situation& situation : situations) situation.scenario.machine = widest.scenario.machine;

  std::vector<Knob> knobs = knobs_of(widest);
  const Fit fit(tests, situations, profile);
  const std::vector<double> before = fit.residuals({});
  for (int round = 0; round < most_rounds; ++round) {
    if (!fit.improve(knobs, stop)) break;
  }
  const std::vector<double> after = fit.residuals(knobs);

  describe_machine(widest, std::ranges::count(known, "machine.ram", &KeyValue::key) > 0, profile);
  for (const Knob& knob : knobs)
    knob.set(profile, widest.scenario.machine, knob.start * std::exp(knob.position));
  profile.description = "Fitted to llama-bench's output in " + printable(path);
  for (std::size_t index = 0; index < tests.size(); ++index) {
    const double measured = tests[index].tokens_per_s;
    const Model& model = *situations[index].model;
    outcome.tests.push_back({fmt::format("{} ({}) {}", model.name, model.weights, tests[index].name()),
                             measured, measured / std::exp(before[index]),
                             measured / std::exp(after[index])});
  }
  if (std::ranges::any_of(knobs, [](const Knob& knob) { return std::abs(knob.position) > 4 * knob.doubt; })) {
    outcome.warnings.emplace_back(
        "the tests are far from what this hardware should give, so the profile may not carry over to "
        "other models. `spillcast predict --measured` names likely causes.");
  }
  if (std::ranges::any_of(after, [](double residual) { return std::abs(residual) > 5 * noise; })) {
    outcome.warnings.emplace_back(
        "no machine explains every test to within 10%. Was it busy while they ran?");
  }
  return outcome;
}

}  // namespace spillcast
