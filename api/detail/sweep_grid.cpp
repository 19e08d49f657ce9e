#include "api/detail/sweep_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "api/overrides.hpp"
#include "sim/here/here.hpp"
#include "sim/scenario/keys.hpp"

namespace spillcast {
namespace {

/// A short flag's name, such as "batch", stands for its key.
std::string full_key(std::string_view typed) {
  std::string key = lower_case(trim(typed));
  for (const ScenarioKey& known : scenario_keys()) {
    if (known.flag == "--" + key) return std::string(known.name);
  }
  std::ranges::replace(key, '-', '_');
  return key;
}

bool is_machine_key(std::size_t index) {
  return scenario_keys()[index].name.starts_with("machine.");
}

/// Whether there is an entry inside [machine], or one outside it.
bool has_entry(const Entries& entries, bool of_machine) {
  for (std::size_t index = 0; index < entries.all().size(); ++index) {
    if (entries.all()[index] && is_machine_key(index) == of_machine) return true;
  }
  return false;
}

Entries with_machine(Entries entries, const std::string& source) {
  Entries other;
  if (source.starts_with('{')) {
    other.add_setting({"machine", source, "--vary machine"});
  } else {
    other = read_entries(source);
  }
  if (!has_entry(other, true)) {
    throw bad_input(printable(source), "there is no machine in it",
                    "Give it a [machine] table, with keys such as gpu, ram and price.");
  }
  for (std::size_t index = 0; index < other.all().size(); ++index) {
    (is_machine_key(index) ? entries : other).erase(scenario_keys()[index].name);
  }
  entries.fill_from(other);
  return entries;
}

/// Gives what the varied shares leave to the other tiers, in the proportions that they had. If they had
/// nothing it goes to RAM, or else to the disk.
void balance_shares(const std::string& role, const std::vector<std::string>& varied, Entries& entries) {
  const Entry entry = entries.at(role).value();
  const auto share = [&](const std::string& tier) {
    const Value* found = entry.value.find(tier);
    return found == nullptr ? 0 : found->number();
  };
  std::vector<std::string> others{"ram", "disk", "gpu"};
  double left = 1;
  for (const std::string& tier : varied) {
    left -= share(tier);
    std::erase(others, tier);
  }
  double held = 0;
  for (const std::string& tier : others) held += share(tier);
  for (const std::string& tier : others) {
    const double part = held > 0 ? share(tier) / held : tier == others.front() ? 1 : 0;
    entries.add_setting(
        {fmt::format("{}.{}", role, tier), fmt::format("{:.12f}", std::max(left, 0.0) * part), entry.where});
  }
}

}  // namespace

std::vector<Variation> checked_variations(const std::vector<Variation>& typed, std::int64_t limit) {
  if (typed.empty()) {
    throw bad_input(
        "--vary", "nothing is varied",
        "Give a key and its values, as in --vary job.batch=1,8,64, or machines with --machine FILE.");
  }
  std::vector<Variation> vary;
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& [name, values] : typed) {
    const std::string key = full_key(name);
    if (values.empty())
      throw bad_input("--vary " + printable(key), "there are no values", "Give at least one.");
    auto same = std::ranges::find(vary, key, &Variation::key);
    if (same == vary.end()) same = vary.insert(same, {key});
    for (const std::string& value : values) {
      if (seen.emplace(key, value).second) same->values.push_back(value);
    }
  }
  double count = 1;
  std::vector<std::string> sizes;
  sizes.reserve(vary.size());
  for (const Variation& variation : vary) {
    count *= static_cast<double>(variation.values.size());
    sizes.push_back(std::to_string(variation.values.size()));
  }
  if (count <= static_cast<double>(limit)) return vary;
  throw bad_input("--vary",
                  fmt::format("a grid of {} has {} points, past the limit of {}{}", join(sizes, " x "),
                              format_number(count), format_number(static_cast<double>(limit)),
                              limit < max_sweep_points ? " with --best" : ""),
                  "Give fewer values, or a factor as in 1..1024:x2.");
}

std::size_t point_count(const std::vector<Variation>& vary) {
  std::size_t count = 1;
  for (const Variation& variation : vary) count *= variation.values.size();
  return count;
}

std::vector<std::size_t> places_of(std::size_t point, const std::vector<Variation>& vary) {
  std::vector<std::size_t> places(vary.size());
  for (std::size_t axis = vary.size(); axis-- > 0; point /= vary[axis].values.size()) {
    places[axis] = point % vary[axis].values.size();
  }
  return places;
}

SweepGrid::SweepGrid(const Question& question, std::vector<Variation> vary)
    : vary_(std::move(vary)), bases_{read_entries(question.file)} {
  read_machines(question.file);
  for (Entries& base : bases_) {
    for (const Setting& setting : question.settings)
      base.add_setting({setting.key, setting.value, setting.source});
  }
  drop_overrides();
  if (!question.here) return;
  if (std::ranges::count(vary_, "machine", &Variation::key) > 0) {
    throw bad_input("--here", "the machines are given as files",
                    "Leave --here out, and describe this computer in a file too.");
  }
  detected_ = detect_machine(this_system()).settings;
}

void SweepGrid::read_machines(const std::string& scenario_file) {
  const auto machines = std::ranges::find(vary_, "machine", &Variation::key);
  if (machines == vary_.end()) return;
  const Entries scenario = std::move(bases_.front());
  bases_.clear();
  for (const std::string& source : machines->values) bases_.push_back(with_machine(scenario, source));
  // In `sweep --model NAME *.toml` the first machine stands where the scenario would.
  if (has_entry(scenario, true) && !has_entry(scenario, false) &&
      std::ranges::count(machines->values, scenario_file) == 0) {
    machines->values.insert(machines->values.begin(), scenario_file);
    bases_.insert(bases_.begin(), scenario);
  }
}

void SweepGrid::drop_overrides() {
  for (const Variation& variation : vary_) {
    std::vector<std::string> dropped;
    for (const ScenarioKey& key : scenario_keys()) {
      const auto has_it = [&](const Entries& base) { return base.at(key.name).has_value(); };
      if (!is_overridden_by(variation.key, key.name) || std::ranges::none_of(bases_, has_it)) continue;
      for (Entries& base : bases_) base.erase(key.name);
      dropped.emplace_back(key.name);
    }
    if (dropped.empty()) continue;
    warnings_.push_back(fmt::format("{} would override {}, so the sweep leaves {} out",
                                    join(dropped, " and "), variation.key,
                                    dropped.size() > 1 ? "them" : "it"));
  }
}

Scenario SweepGrid::scenario(std::size_t point) const {
  const std::vector<std::size_t> places = places_of(point, vary_);
  const auto machines =
      static_cast<std::size_t>(std::ranges::find(vary_, "machine", &Variation::key) - vary_.begin());
  Entries entries = bases_[machines < places.size() ? places[machines] : 0];
  std::map<std::string, std::vector<std::string>> varied_shares;
  for (std::size_t axis = 0; axis < vary_.size(); ++axis) {
    if (axis == machines) continue;
    const std::string& key = vary_[axis].key;
    entries.add_setting({key, vary_[axis].values[places[axis]], "--vary " + printable(key)});
    const std::size_t dot = key.rfind('.');
    if (key.starts_with("plan.") && dot != key.find('.'))
      varied_shares[key.substr(0, dot)].push_back(key.substr(dot + 1));
  }
  for (const auto& [role, tiers] : varied_shares) balance_shares(role, tiers, entries);
  return read_scenario(std::move(entries), detected_, ModelIs::required, "");
}

}  // namespace spillcast
