#include "sim/schedule/schedule_file.hpp"

#include <limits>

#include "base/field.hpp"
#include "base/files.hpp"
#include "base/value_lists.hpp"
#include "sim/model/graph_json.hpp"

namespace spillcast {
namespace {

constexpr std::string_view format_name = "spillcast-schedule";
constexpr Bytes size_limit = 64 * mib;

template <class Convert>
auto vector_of(const Field& list, Convert convert) {
  std::vector<std::invoke_result_t<Convert, Field>> items;
  for (const Field& item : list.items()) items.push_back(convert(item));
  return items;
}

/// Leaves out what is zero, which most members of most ranges are.
void set_unless_zero(Value& object, const char* key, std::int64_t number) {
  if (number != 0) object.append(key, number);
}

std::int64_t integer_or_zero(const Field& object, std::string_view key, std::int64_t highest = max_bytes) {
  const std::optional<Field> field = object.find(key);
  return field ? field->integer(0, highest) : 0;
}

std::int32_t index_at(const Field& object, std::string_view key) {
  return static_cast<std::int32_t>(integer_or_zero(object, key, std::numeric_limits<std::int32_t>::max()));
}

template <class Enum>
Enum choice_or_first(const Field& object, std::string_view key) {
  const std::optional<Field> field = object.find(key);
  return field ? field->choice<Enum>() : Enum{};
}

Value range_value(const Range& range) {
  Value value = Value::object();
  value.append("buffer", range.buffer).append("offset", range.offset).append("bytes", range.bytes);
  if (range.tensor != no_tensor) value.append("tensor", range.tensor);
  set_unless_zero(value, "slice", range.slice);
  set_unless_zero(value, "first", range.first);
  if (range.gathered) value.append("gathered", true);
  return value;
}

Range range_from(const Field& field) {
  const std::optional<Field> gathered = field.find("gathered");
  return {index_at(field, "buffer"),      field.find("tensor") ? index_at(field, "tensor") : no_tensor,
          index_at(field, "slice"),       gathered && gathered->flag(),
          field.at("offset").integer(),   field.at("bytes").integer(1),
          integer_or_zero(field, "first")};
}

Value step_value(const Schedule& schedule, const Phase& phase, const Step& step) {
  Value value = Value::object();
  value.append("name", step_name(schedule, phase, step)).append("kind", name_of(step.kind));
  value.append("stream", step.stream).append("operation", step.operation);
  if (step.kind == StepKind::host) value.append("task", name_of(step.task));
  if (step.among != Among::all) value.append("among", name_of(step.among));
  set_unless_zero(value, "slice", step.slice);
  set_unless_zero(value, "first_row", step.tile.first_row);
  set_unless_zero(value, "rows", step.tile.rows);
  value.append("reads", list_of(phase.reads(step), range_value));
  value.append("writes", list_of(phase.writes(step), range_value));
  return value.append("waits", list_of(step.waits, [](const Wait& wait) {
                        Value target = Value::object().append("step", wait.step);
                        set_unless_zero(target, "iterations_back", wait.iterations_back);
                        return target;
                      }));
}

void add_step(Phase& phase, const Field& field) {
  const std::vector<Range> reads = vector_of(field.at("reads"), range_from);
  const std::vector<Range> writes = vector_of(field.at("writes"), range_from);
  if (std::ssize(reads) + std::ssize(writes) > most_ranges_of_a_step) {
    throw field.error("this step has more ranges than any operation takes", "Write the schedule again.");
  }
  phase.add({.kind = field.at("kind").choice<StepKind>(),
             .task = choice_or_first<HostTask>(field, "task"),
             .stream = index_at(field, "stream"),
             .operation = index_at(field, "operation"),
             .slice = index_at(field, "slice"),
             .tile = {index_at(field, "first_row"), index_at(field, "rows")},
             .among = choice_or_first<Among>(field, "among"),
             .waits = vector_of(field.at("waits"),
                                [](const Field& wait) {
                                  return Wait{index_at(wait, "step"), index_at(wait, "iterations_back")};
                                })},
            reads, writes);
}

Value phase_value(const Schedule& schedule, const Phase& phase) {
  Value value = Value::object();
  value.append("name", phase.name).append("iterations", phase.iterations).append("tokens", phase.tokens);
  value.append("first_position", phase.first_position).append("launch", name_of(phase.launch));
  value.append("steps",
               list_of(phase.steps, [&](const Step& step) { return step_value(schedule, phase, step); }));
  return value;
}

Phase phase_from(const Field& field) {
  constexpr std::int64_t most = std::int64_t{1} << 28;
  Phase phase{{field.at("name").text(), field.at("iterations").integer(1, most),
               field.at("tokens").integer(1, most), field.at("first_position").integer(0, most)}};
  phase.launch = choice_or_first<Launch>(field, "launch");
  for (const Field& step : field.at("steps").items()) add_step(phase, step);
  return phase;
}

Value memory_value(const Memory& memory) {
  return Value::object()
      .append("tier", name_of(memory.tier))
      .append("capacity", memory.capacity ? *memory.capacity : Value())
      .append("device", memory.device);
}

Memory memory_from(const Field& field) {
  const std::optional<Field> capacity = field.find("capacity");
  return {field.at("tier").choice<Tier>(), capacity ? std::optional(capacity->integer()) : std::nullopt,
          index_at(field, "device")};
}

Value buffer_value(const Buffer& buffer) {
  Value value = Value::object();
  value.append("memory", buffer.memory)
      .append("role", name_of(buffer.role))
      .append("use", name_of(buffer.use));
  return value.append("backing", name_of(buffer.backing))
      .append("bytes", buffer.bytes)
      .append("margin", buffer.margin);
}

Buffer buffer_from(const Field& field) {
  return {index_at(field, "memory"),           field.at("role").choice<Role>(),
          field.at("use").choice<BufferUse>(), field.at("backing").choice<HostMemory>(),
          field.at("bytes").integer(),         integer_or_zero(field, "margin", mib)};
}

void switches_of(auto& settings, auto visit) {
  visit("shares_heads", settings.shares_heads);
  visit("flash_attention", settings.flash_attention);
  visit("fused_experts", settings.fused_experts);
  visit("expands_latents", settings.expands_latents);
  visit("numa", settings.numa);
}

Value ggml_value(const ggml::Settings& settings) {
  Value value = Value::object();
  value.append("ik", settings.build.is_ik()).append("month", settings.build.month);
  value.append("batch_threads", settings.batch_threads).append("sharing_gpus", settings.sharing_gpus);
  switches_of(settings, [&](const char* key, bool on) { value.append(key, on); });
  return value;
}

ggml::Settings ggml_from(const std::optional<Field>& field) {
  if (!field) return {};
  ggml::Settings settings{
      {field->at("ik").flag() ? ggml::Fork::ik : ggml::Fork::mainline, index_at(*field, "month")},
      index_at(*field, "batch_threads"),
      std::max(1, index_at(*field, "sharing_gpus"))};
  switches_of(settings, [&](const char* key, bool& on) { on = field->at(key).flag(); });
  return settings;
}

Value eager_value(const EagerTraits& traits) {
  Value value = Value::object();
  value.append("expands_weights", traits.expands_weights).append("repeats_kv_heads", traits.repeats_kv_heads);
  return value.append("copy_threads", traits.copy_threads)
      .append("disk_bytes_in_flight", traits.disk_bytes_in_flight);
}

EagerTraits eager_from(const Field& field) {
  return {field.at("expands_weights").flag(), field.at("repeats_kv_heads").flag(),
          field.at("copy_threads").flag(), field.at("disk_bytes_in_flight").integer()};
}

Value execution_value(const Execution& execution) {
  Value value = Value::object();
  value.append("library", name_of(execution.library)).append("one_issuer", execution.one_issuer);
  if (execution.ggml != ggml::Settings{}) value.append("ggml", ggml_value(execution.ggml));
  value.append("eager", eager_value(execution.eager));
  value.append("rank_weights", name_of(execution.rank_weights)).append("nodes", execution.nodes);
  if (execution.tf32) value.append("tf32", true);
  value.append("replicas", execution.replicas);
  set_unless_zero(value, "gpus_per_host", execution.gpus_per_host);
  set_unless_zero(value, "first_card", execution.first_card);
  return value.append("cpu_threads", execution.cpu_threads)
      .append("ranks", execution.ranks)
      .append("rounds", execution.rounds);
}

Execution execution_from(const std::optional<Field>& field) {
  if (!field) return {};
  constexpr std::int64_t most = std::int64_t{1} << 30;
  return {field->at("library").choice<KernelLibrary>(),
          field->at("one_issuer").flag(),
          index_at(*field, "cpu_threads"),
          static_cast<std::int32_t>(field->at("ranks").integer(1, most)),
          field->at("rounds").integer(1, most),
          ggml_from(field->find("ggml")),
          eager_from(field->at("eager")),
          field->find("tf32") && field->at("tf32").flag(),
          field->at("rank_weights").choice<RankWeights>(),
          static_cast<std::int32_t>(field->at("nodes").integer(1, most)),
          static_cast<std::int32_t>(field->at("replicas").integer(1, most)),
          index_at(*field, "gpus_per_host"),
          index_at(*field, "first_card")};
}

Value partial_value(const Partial& partial) {
  return Value::object()
      .append("tensor", partial.tensor)
      .append("completed_by", name_of(partial.completed_by));
}

std::vector<Partial> partials_from(const std::optional<Field>& list) {
  if (!list) return {};
  return vector_of(*list, [](const Field& field) {
    return Partial{index_at(field, "tensor"), field.at("completed_by").choice<StepKind>()};
  });
}

Value training_value(const Training& training) {
  Value value = Value::object();
  value.append("optimizer", name_of(training.optimizer)).append("learning_rate", training.learning_rate);
  return value.append("dataset_tier", name_of(training.dataset_tier))
      .append("kernels", name_of(training.kernels));
}

std::optional<Training> training_from(const std::optional<Field>& field) {
  if (!field) return {};
  return Training{field->at("optimizer").choice<Optimizer>(), field->at("learning_rate").number(),
                  field->at("dataset_tier").choice<Tier>(), field->at("kernels").choice<JobKernels>()};
}

}  // namespace

void write_schedule(const Schedule& schedule, const std::string& path) {
  Value value = Value::object();
  value.append("format", format_name).append("version", schedule_format_version);
  value.append("batch", schedule.batch.sequences).append("slice_size", schedule.batch.slice_size);
  value.append("plain_attention", schedule.plain_attention);
  if (schedule.execution != Execution{}) value.append("execution", execution_value(schedule.execution));
  if (schedule.training) value.append("training", training_value(*schedule.training));
  value.append("memories", list_of(schedule.memories, memory_value));
  value.append("buffers", list_of(schedule.buffers, buffer_value));
  value.append("streams", list_of(schedule.streams, [](const Stream& stream) {
                 return Value::object()
                     .append("kind", name_of(stream.kind))
                     .append("name", stream.name)
                     .append("device", stream.device);
               }));
  value.append("phases",
               list_of(schedule.phases, [&](const Phase& phase) { return phase_value(schedule, phase); }));
  value.append("homes", list_of(schedule.homes, range_value));
  if (!schedule.partials.empty()) value.append("partials", list_of(schedule.partials, partial_value));
  value.append("graph", graph_to_json(*schedule.graph));
  const std::string text = to_json(value, 4) + "\n";
  if (std::ssize(text) > size_limit) {
    throw bad_input(printable(path),
                    "the schedule passes the limit of " + format_size(size_limit) + " for its file",
                    "Use fewer, larger slices.");
  }
  write_file(path, text);
}

Schedule read_schedule(const std::string& path) {
  const Value document = parse_json(read_text_file(path, size_limit), printable(path));
  const Field root(document, path);
  const Value* format = document.find("format");
  if (format == nullptr || format->text() != format_name) {
    throw root.error("this is not a schedule", "Write one with `spillcast predict --schedule FILE`.");
  }
  check_version(root.at("version"), schedule_format_version);
  constexpr std::int64_t most_sequences = std::int64_t{1} << 30;
  return {std::make_shared<const Graph>(graph_from_json(root.at("graph"))),
          {root.at("batch").integer(1, most_sequences), root.at("slice_size").integer(1, most_sequences)},
          root.at("plain_attention").flag(),
          vector_of(root.at("memories"), memory_from),
          vector_of(root.at("buffers"), buffer_from),
          vector_of(root.at("streams"),
                    [](const Field& stream) {
                      return Stream{stream.at("kind").choice<StreamKind>(), stream.at("name").text(),
                                    index_at(stream, "device")};
                    }),
          vector_of(root.at("homes"), range_from),
          vector_of(root.at("phases"), phase_from),
          execution_from(root.find("execution")),
          training_from(root.find("training")),
          partials_from(root.find("partials"))};
}

}  // namespace spillcast
