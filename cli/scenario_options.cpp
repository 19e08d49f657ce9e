#include "cli/scenario_options.hpp"

#include <algorithm>
#include <array>

#include "api/engine_names.hpp"
#include "api/flags.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

struct ShortFlag {
  const char* flag;
  const char* value_name;
  const char* help;
};

constexpr std::array<ShortFlag, 13> short_flags{{
    {"--model", "NAME", "A catalogue name, a folder, or a GGUF, safetensors, config.json or ONNX file"},
    {"--weights", "TYPE", "The weights' type, such as fp16, int4 or q4_k_m"},
    {"--layers", "N", "Keep only the model's first N layers"},
    {"--gpu", "NAME", "A catalogue name, or none"},
    {"--ram", "SIZE", "The machine's RAM, such as 64GiB"},
    {"--pcie", "LINK", "The GPU's slot, such as \"4.0 x16\""},
    {"--device", "cpu|cuda", "The device of spillcast's own executor"},
    {"--budget", "SIZE", "The most fast memory to use, such as 200MiB"},
    {"--batch", "N", "Sequences or samples at once (default 1)"},
    {"--prompt", "N", "Tokens read per sequence (default 512; 32 for run)"},
    {"--output", "N", "Tokens written per sequence (default 128; 16 for run)"},
    {"--engine", "NAME", "Another program to predict: "},
    {"--args", "FLAGS", "That program's own flags, as you type them"},
}};

/// What an unquoted `--ram 64 GiB` leaves in the file's place.
bool names_a_unit(const std::string& word) {
  return std::ranges::count(
             name_list("mb", "mib", "gb", "gib", "tb", "tib", "mb/s", "gb/s", "x4", "x8", "x16"),
             lower_case(word)) > 0;
}

bool names_a_model(const std::string& word) {
  return std::ranges::any_of(name_list(".gguf", ".safetensors", ".onnx"),
                             [&](std::string_view ending) { return lower_case(word).ends_with(ending); });
}

}  // namespace

std::vector<Option> scenario_options(const std::vector<Option>& own) {
  std::vector<Option> options{{"SCENARIO", "", "A TOML or JSON file. Flags override it"}};
  for (const ShortFlag& flag : short_flags) {
    options.push_back({flag.flag, flag.value_name, flag.help});
    if (options.back().name == "--engine") options.back().help += join(engine_names(), ", ");
  }
  options.push_back({"--train", "", "Train the model. For LoRA, add --set job.trainable=lora:16"});
  options.push_back({"--here", "", "Read the GPU, link, CPU, RAM and disk from this computer"});
  options.push_back({"--set", "KEY=VALUE", "Set any key of a scenario, such as plan.prefetch=2"});
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

Question question_of(const Arguments& arguments) {
  Question question{.file = arguments.path("SCENARIO"), .here = arguments.has("--here")};
  if (names_a_unit(question.file)) {
    throw bad_input("SCENARIO", in_quotes(question.file) + " was split from its number",
                    "Join it to its number, as in --ram 64GiB, or put both in quotes.");
  }
  if (names_a_model(question.file)) {
    throw bad_input("SCENARIO", in_quotes(question.file) + " is a model, not a scenario",
                    "Put --model before it.");
  }
  if (question.file == "-") question.file = "/dev/stdin";
  for (const auto& [name, value] : arguments.given) {
    if (name == "--set") question.settings.push_back(parse_setting(value));
    if (name == "--train") question.settings.push_back({"job.kind", "train", name});
    for (const Setting& known : short_keys()) {
      if (name == known.value) question.settings.push_back({known.key, value, name});
    }
  }
  return question;
}

}  // namespace spillcast
