#include "tests/fuzz/targets/targets.hpp"

#include <sqlite3.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <memory>

#include "api/compare.hpp"
#include "api/model.hpp"
#include "api/predict.hpp"
#include "api/profile.hpp"
#include "api/replay.hpp"
#include "api/sweep.hpp"
#include "api/validate.hpp"
#include "base/files.hpp"
#include "executor/cuda/record/timeline.hpp"
#include "executor/storage/npy.hpp"
#include "executor/text/tokenizer.hpp"
#include "profiler/llama_bench/bench_scenario.hpp"
#include "profiler/run_score/published_runs.hpp"
#include "sim/schedule/schedule_file.hpp"
#include "sim/schedule/verify.hpp"

namespace spillcast::fuzz {
namespace {

using Input = std::string_view;
using Folder = const TemporaryFolder&;

void scenario(Input input, Folder folder) {
  const std::string written = to_toml(Question{folder.write("scenario", input)});
  try {
    to_json(Question{folder.write("scenario", written)});
  } catch (const Error& error) {
    throw std::logic_error(std::string("what was written does not read back: ") + error.what());
  }
}

/// Each line is one `--set`.
void settings(Input input, Folder folder) {
  Question question{"", {{"job.prompt", "8"}, {"job.output", "2"}}};
  for (const Input line : split(trim(input), '\n'))
    question.settings.push_back(parse_setting(std::string(line)));
  question.settings.push_back({"model.name", folder.path("config.json")});
  to_json(predict(question));
}

void units(Input input, Folder /*folder*/) {
  const Input text = input.substr(input.find('=') + 1);
  if (input.starts_with("rate")) {
    format_rate(parse_rate(text, "rate"));
  } else if (input.starts_with("time")) {
    format_duration(parse_duration(text, "time"));
  } else if (input.starts_with("clock")) {
    format_number(parse_frequency(text, "clock"));
  } else {
    format_size(parse_size(text, "size") + parse_memory_size(text, "size"));
  }
}

void csv(Input input, Folder folder) {
  to_json(validate({folder.write("times.csv", input)}));
}

void vary(Input input, Folder /*folder*/) {
  parse_variation(std::string(input));
}

void profile(Input input, Folder folder) {
  settings("machine.profile=" + folder.write("box", input), folder);
}

void schedule(Input input, Folder folder) {
  verify(read_schedule(folder.write("schedule", input)));
}

/// A large model is only described, since the fuzzer would spend all its time predicting it.
void use_model(const std::string& path) {
  Question question{"", {{"model.name", path}}};
  const ModelDescription model = describe_model(question);
  to_json(model);
  if (!model.modelled || model.layers > 12) return;
  if (model.input.empty()) {
    question.settings.push_back({"job.output", "2"});
  } else {
    question.settings.push_back({"job.kind", "train"});
  }
  predict(question);
}

/// Zeros follow the header, so that no mutation is spent on weights.
std::string write_with_weights(Folder folder, Input name, Input header) {
  std::string path = folder.write(name, header);
  std::filesystem::resize_file(path, header.size() + mib);
  return path;
}

template <class Length>
std::string with_length(Input text) {
  const auto length = static_cast<Length>(text.size());
  return std::string(reinterpret_cast<const char*>(&length), sizeof length).append(text);
}

void config(Input input, Folder folder) {
  use_model(folder.write("other.json", input));
}

void gguf(Input input, Folder folder) {
  use_model(write_with_weights(folder, "model.gguf", input));
}

/// The input is a file's start, or only its JSON.
void safetensors(Input input, Folder folder) {
  const std::string header = input.starts_with('{') ? with_length<std::uint64_t>(input) : std::string(input);
  use_model(write_with_weights(folder, "other.safetensors", header));
}

void onnx(Input input, Folder folder) {
  use_model(folder.write("model.onnx", input));
}

void layers(Input input, Folder folder) {
  use_model(folder.write("layers.toml", input));
}

void use_trace(const Trace& trace) {
  write_trace(trace, "/dev/null");
  to_json(profile_trace(trace));
  Trace replayed;
  const WhatIf what_if{.speeds = {.link = 2, .kernel = 0.5}, .gpu = "rtx-4090", .recorded_on = "t4"};
  to_json(replay_trace(trace, what_if, &replayed));
  to_json(compare(replayed, trace));
}

void trace(Input input, Folder folder) {
  use_trace(read_trace(folder.write("trace", input)));
}

/// The input is the SQL that makes an export: mutations of a database's bytes would only test SQLite.
void nsight(Input input, Folder folder) {
  const std::string path = folder.write("export", "");
  sqlite3* opened = nullptr;
  sqlite3_open(path.c_str(), &opened);
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(opened, sqlite3_close);
  sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, mib);
  sqlite3_progress_handler(
      opened, 100'000, [](void*) { return 1; }, nullptr);
  const auto run = [&](Input sql) {
    sqlite3_exec(opened, std::string(sql).c_str(), nullptr, nullptr, nullptr);
  };
  run("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN");
  for (const Input statement : split(input, ';')) run(statement);
  run("COMMIT");
  database.reset();
  use_trace(read_trace(path));
}

void llama_bench(Input input, Folder folder) {
  const BenchTest test = read_bench_output(folder.write("bench", input)).back();
  scenario_of(test, {{"model.name", folder.path("config.json")}}, folder.path());
}

void tokenizer(Input input, Folder folder) {
  const Tokenizer loaded(folder.write("tokenizer", input));
  loaded.decode(std::vector{0, 1, 300, 1 << 20});
  loaded.decode(loaded.encode("It's 2024,  the caf\u00e9 <|endoftext|>\n</s>"));
}

void runs(Input input, Folder folder) {
  const PublishedRun last = read_published_runs({folder.write("runs", input)}).back();
  if (!last.problem.empty()) throw bad_input("", last.problem, "");
}

void spool(Input input, Folder /*folder*/) {
  const record::SpoolFolder spools;
  std::ofstream(spools.path() + "/7.a", std::ios::binary) << input;
  write_trace(record::to_trace(spools.read()), "/dev/null");
}

/// The input is a file's start, or only its dictionary.
void npy(Input input, Folder folder) {
  const std::string header = input.starts_with('{')
                                 ? std::string("\x93NUMPY\1\0", 8) + with_length<std::uint16_t>(input)
                                 : std::string(input);
  NpyReader reader(write_with_weights(folder, "samples.npy", header));
  if (reader.rows() == 0) return;
  if (reader.shape().size() == 4) reader.move_last_axis_first();
  std::vector<float> row(reader.row_values());
  reader.read(reader.rows() - 1, 1, row.data());
}

constexpr std::array all{
    Target{"scenario", scenario, "sim/scenario", 800},
    Target{"settings", settings, "sim/scenario", 250},
    Target{"units", units, "base/units.cpp", 10000},
    Target{"csv", csv, "profiler/kernel_score", 300},
    Target{"vary", vary, "api/sweep_variation.cpp", 5000},
    Target{"profile", profile, "sim/machine", 600},
    Target{"schedule", schedule, "sim/schedule", 50},
    Target{"config", config, "sim/model", 100},
    Target{"gguf", gguf, "sim/model/files", 800},
    Target{"safetensors", safetensors, "sim/model/data_type.cpp", 150},
    Target{"onnx", onnx, "sim/model/onnx", 100},
    Target{"layers", layers, "sim/model/network", 400},
    Target{"trace", trace, "traces", 40},
    Target{"nsight", nsight, "traces/nsight", 30},
    Target{"llama_cpp", settings, "sim/policies/engines/llama_cpp", 200},
    Target{"engines", settings, "sim/policies/engines", 80},
    Target{"llama_bench", llama_bench, "profiler/llama_bench", 600},
    Target{"tokenizer", tokenizer, "executor/text", 400},
    Target{"runs", runs, "profiler/run_score", 400},
    Target{"spool", spool, "executor/cuda/record", 1000},
    Target{"npy", npy, "executor/storage/npy_reader.cpp", 2000},
};

}  // namespace

std::span<const Target> targets() {
  return all;
}

void furnish(const TemporaryFolder& folder) {
  for (const std::string name : {"config.json", "model.safetensors"})
    folder.write(name, read_file(source_path("tests/data/oracles/opt/" + name), mib));
}

std::string attempt(const Target& target, std::string_view input, const TemporaryFolder& folder) {
  try {
    target.use(input, folder);
    return "";
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::failed) throw;
    return error.what();
  }
}

}  // namespace spillcast::fuzz
