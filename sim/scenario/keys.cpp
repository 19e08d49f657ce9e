#include "sim/scenario/keys.hpp"

#include <fmt/format.h>

#include <array>

#include "sim/scenario/key_types.hpp"

namespace spillcast {
namespace {

using namespace key_types;

// Far above any real job, and low enough that a product of two still fits 64 bits.
constexpr std::int64_t most_tokens = 1'000'000'000;
constexpr std::int64_t most_sequences = 1'000'000'000;
constexpr std::int64_t most_layers = 1'000'000;
constexpr std::int64_t most_nodes = 65'536;

template <class Type, class Member>
Value written(const Member& member) {
  return Type::write(member);
}

template <class Type, class Member>
Value written(const std::optional<Member>& member) {
  return member ? Type::write(*member) : Value();
}

/// A key that is kept in `scenario.*table.*member`.
template <auto table, auto member, class Type>
constexpr ScenarioKey stored(std::string_view name, std::string_view flag) {
  return {name, [](const Field& field, Scenario& scenario) { scenario.*table.*member = Type::read(field); },
          [](const Scenario& scenario) { return written<Type>(scenario.*table.*member); }, flag};
}

template <auto member, class Type>
constexpr ScenarioKey machine(std::string_view name, std::string_view flag = {}) {
  return stored<&Scenario::machine, member, Type>(name, flag);
}

template <auto member, class Type>
constexpr ScenarioKey model(std::string_view name, std::string_view flag = {}) {
  return stored<&Scenario::model, member, Type>(name, flag);
}

template <auto member, class Type>
constexpr ScenarioKey job(std::string_view name, std::string_view flag = {}) {
  return stored<&Scenario::job, member, Type>(name, flag);
}

template <auto member, class Type>
constexpr ScenarioKey plan(std::string_view name) {
  return stored<&Scenario::plan, member, Type>(name, {});
}

template <auto member, class Type>
constexpr ScenarioKey engine(std::string_view name, std::string_view flag = {}) {
  return stored<&Scenario::engine, member, Type>(name, flag);
}

template <auto first, auto others>
constexpr ScenarioKey per_gpu(std::string_view name, std::string_view flag) {
  return {name,
          [](const Field& field, Scenario& scenario) {
            const std::vector<TypedName> names = NamePerGpu::read(field);
            scenario.machine.*first = names.front();
            (scenario.machine.*others).assign(names.begin() + 1, names.end());
          },
          [](const Scenario& scenario) {
            return NamePerGpu::write(scenario.machine.*first, scenario.machine.*others);
          },
          flag};
}

/// A count that one kind of job has.
template <auto member, JobKind kind, std::int64_t lowest>
constexpr ScenarioKey tokens(std::string_view name, std::string_view flag = {}) {
  ScenarioKey key = job<member, Count<lowest, most_tokens>>(name, flag);
  key.write = [](const Scenario& scenario) {
    // A train job has a forward job's counts, and an image model has no tokens.
    const bool has_it = (scenario.job.kind == JobKind::generate) == (kind == JobKind::generate);
    return has_it && scenario.job.*member >= lowest ? Value(scenario.job.*member) : Value();
  };
  return key;
}

bool says(const Field& field, std::string_view word) {
  return lower_case(text_of(field)) == word;
}

struct Latency {
  static double read(const Field& field) { return parse_duration(text_of(field), field.where()); }
  static Value write(double seconds) { return fmt::format("{:.12g} us", seconds * 1e6); }
};

/// Reads a choice of two words as false or true.
bool is_second(const Field& field, const std::string& first, const std::string& second) {
  if (says(field, first) || says(field, second)) return says(field, second);
  throw field.error("unknown value " + in_quotes(text_of(field)),
                    "Use one of: " + first + ", " + second + ".");
}

struct PlainAttention {
  static bool read(const Field& field) { return is_second(field, "fused", "plain"); }
  static Value write(bool plain) { return plain ? Value("plain") : Value(); }
};

/// "auto" unsets it, so that a flag can undo what a file says.
template <class Type>
struct OrAuto : Type {
  static auto read(const Field& field) {
    return lower_case(field.value().text()) == "auto" ? std::nullopt : std::optional(Type::read(field));
  }
};

struct GpuOrCpu : Choice<ComputeSide> {
  static ComputeSide read(const Field& field) {
    return is_second(field, "gpu", "cpu") ? ComputeSide::cpu : ComputeSide::gpu;
  }
};

struct DatasetTier : Choice<Tier> {
  static Tier read(const Field& field) { return is_second(field, "ram", "disk") ? Tier::disk : Tier::ram; }
};

struct LearningRate {
  static double read(const Field& field) {
    const double rate = Field(number_of(field), field.where()).number();
    if (rate > 0 && rate <= 1e3) return rate;
    throw field.error("a learning rate lies above 0 and at most at 1000",
                      "Try 0.01 for sgd, or 0.001 for adam.");
  }
  static Value write(double rate) { return rate; }
};

struct Trainable {
  static std::int64_t read(const Field& field) {
    const std::string text = lower_case(text_of(field));
    if (text == "all") return 0;
    if (text.starts_with("lora:")) return Count<1, 65'536>::read(Field(Value(text.substr(5)), field.where()));
    throw field.error("unknown value " + in_quotes(text_of(field)),
                      "Use all, or lora and a rank, as in lora:16.");
  }
  static Value write(std::int64_t rank) { return rank == 0 ? "all" : fmt::format("lora:{}", rank); }
};

/// Marks a key whose default goes without saying.
template <auto table, auto member>
constexpr ScenarioKey quiet(ScenarioKey key) {
  key.is_default = [](const Scenario& scenario) {
    return scenario.*table.*member == Scenario{}.*table.*member;
  };
  return key;
}

template <auto member, class Type>
constexpr ScenarioKey plan_choice(std::string_view name) {
  return quiet<&Scenario::plan, member>(plan<member, Type>(name));
}

template <auto member, class Type>
constexpr ScenarioKey job_choice(std::string_view name) {
  return quiet<&Scenario::job, member>(job<member, Type>(name));
}

using Spec = MachineSpec;

constexpr std::array keys{
    per_gpu<&Spec::gpu, &Spec::more_gpus>("machine.gpu", "--gpu"),
    machine<&Spec::gpu_count, Count<1, max_gpus>>("machine.gpu_count"),
    machine<&Spec::gpu_memory, MemorySize>("machine.gpu_memory"),
    machine<&Spec::gpu_used, Size>("machine.gpu_used"),
    per_gpu<&Spec::pcie, &Spec::more_pcie>("machine.pcie", "--pcie"),
    machine<&Spec::peer_link, Choice<PeerLink>>("machine.peer_link"),
    machine<&Spec::gpus_per_root, Count<1, max_gpus>>("machine.gpus_per_root"),
    machine<&Spec::link_h2d, Rate>("machine.link_h2d"),
    machine<&Spec::link_d2h, Rate>("machine.link_d2h"),
    machine<&Spec::cpu, Name>("machine.cpu"),
    machine<&Spec::cpu_sockets, Count<1, 64>>("machine.cpu_sockets"),
    machine<&Spec::cpu_cores, Count<1, 65536>>("machine.cpu_cores"),
    machine<&Spec::cpu_isa, Choice<Isa>>("machine.cpu_isa"),
    machine<&Spec::cpu_clock, Clock>("machine.cpu_clock"),
    machine<&Spec::ram, MemorySize>("machine.ram", "--ram"),
    machine<&Spec::ram_used, Size>("machine.ram_used"),
    machine<&Spec::ram_kind, Name>("machine.ram_kind"),
    machine<&Spec::ram_channels, Count<1, 1024>>("machine.ram_channels"),
    machine<&Spec::ram_bandwidth, Rate>("machine.ram_bandwidth"),
    machine<&Spec::disk_read, Rate>("machine.disk_read"),
    machine<&Spec::disk_write, Rate>("machine.disk_write"),
    machine<&Spec::disk_size, Size>("machine.disk_size"),
    machine<&Spec::nodes, Count<1, most_nodes>>("machine.nodes"),
    machine<&Spec::network, Rate>("machine.network"),
    machine<&Spec::network_latency, Latency>("machine.network_latency"),
    machine<&Spec::device, Choice<DeviceKind>>("machine.device", "--device"),
    machine<&Spec::budget, PositiveSize>("machine.budget", "--budget"),
    machine<&Spec::runtime, Choice<Runtime>>("machine.runtime"),
    machine<&Spec::os, Choice<Os>>("machine.os"),
    machine<&Spec::price, Price>("machine.price"),
    machine<&Spec::profile, Name>("machine.profile"),

    model<&ModelChoice::name, Name>("model.name", "--model"),
    model<&ModelChoice::weights, Name>("model.weights", "--weights"),
    model<&ModelChoice::weights_size, PositiveSize>("model.weights_size"),
    model<&ModelChoice::experts, Name>("model.experts"),
    model<&ModelChoice::kv, Name>("model.kv"),
    model<&ModelChoice::layers, Count<1, most_layers>>("model.layers", "--layers"),

    quiet<&Scenario::job, &Job::kind>(job<&Job::kind, Choice<JobKind>>("job.kind")),
    job<&Job::batch, Count<1, most_sequences>>("job.batch", "--batch"),
    tokens<&Job::prompt, JobKind::generate, 0>("job.prompt", "--prompt"),
    tokens<&Job::output, JobKind::generate, 0>("job.output", "--output"),
    quiet<&Scenario::job, &Job::depth>(tokens<&Job::depth, JobKind::generate, 0>("job.depth")),
    tokens<&Job::sequence, JobKind::forward, 1>("job.sequence"),
    job<&Job::plain_attention, PlainAttention>("job.attention"),
    job<&Job::image, Count<1, 40000>>("job.image"),
    job<&Job::micro_batch, Count<1, most_sequences>>("job.micro_batch"),
    job_choice<&Job::optimizer, Choice<Optimizer>>("job.optimizer"),
    job<&Job::learning_rate, LearningRate>("job.learning_rate"),
    job<&Job::precision, Choice<JobPrecision>>("job.precision"),
    job<&Job::kernels, Choice<JobKernels>>("job.kernels"),
    job<&Job::dataset_size, PositiveSize>("job.dataset_size"),
    job_choice<&Job::dataset_tier, DatasetTier>("job.dataset_tier"),
    job_choice<&Job::lora_rank, Trainable>("job.trainable"),

    engine<&EngineSpec::name, Name>("engine.name", "--engine"),
    engine<&EngineSpec::args, CommandLine>("engine.args", "--args"),
    engine<&EngineSpec::config, Config>("engine.config"),
    engine<&EngineSpec::date, Date>("engine.date"),

    plan<&Plan::weights, TierShares>("plan.weights"),
    plan<&Plan::experts, TierShares>("plan.experts"),
    plan<&Plan::kv, TierShares>("plan.kv"),
    plan<&Plan::activations, TierShares>("plan.activations"),
    plan<&Plan::gradients, TierShares>("plan.gradients"),
    plan<&Plan::optimizer, TierShares>("plan.optimizer"),
    plan_choice<&Plan::spilled_compute, Choice<ComputeSide>>("plan.spilled_compute"),
    plan_choice<&Plan::attention_compute, GpuOrCpu>("plan.attention_compute"),
    plan_choice<&Plan::optimizer_compute, GpuOrCpu>("plan.optimizer_compute"),
    plan_choice<&Plan::host_memory, Choice<HostMemory>>("plan.host_memory"),
    plan<&Plan::margin, Size>("plan.margin"),
    plan<&Plan::prefetch, OrAuto<Count<0, most_layers>>>("plan.prefetch"),
    plan<&Plan::slice, Count<1, most_sequences>>("plan.slice"),
    plan_choice<&Plan::recompute, Choice<Recompute>>("plan.recompute"),
    plan<&Plan::split, OrAuto<Choice<GpuSplit>>>("plan.split"),
    plan<&Plan::node_split, OrAuto<Choice<GpuSplit>>>("plan.node_split"),
    plan<&Plan::replicas, OrAuto<Count<1, most_nodes>>>("plan.replicas"),
};

static_assert(keys.size() <= decltype(Scenario::given_keys){}.size());

}  // namespace

std::span<const ScenarioKey> scenario_keys() {
  return keys;
}

std::optional<std::size_t> find_key(std::string_view name) {
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (keys[index].name == name) return index;
  }
  return {};
}

bool Scenario::given(std::string_view key) const {
  return given_keys[find_key(key).value()];
}

void Scenario::mark_given(std::string_view key) {
  given_keys.set(find_key(key).value());
}

}  // namespace spillcast
