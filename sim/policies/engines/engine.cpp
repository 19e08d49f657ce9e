#include "sim/policies/engines/engine.hpp"

#include <cctype>

#include "base/text.hpp"

namespace spillcast {

// Each is defined in the folder of its name.
namespace llama_cpp {
Engine llama_cpp();
Engine ik_llama_cpp();
}  // namespace llama_cpp
namespace pytorch {
Engine flexgen();
Engine accelerate();
Engine deepspeed();
Engine vllm();
}  // namespace pytorch

namespace {

std::string letters_of(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return letters;
}

}  // namespace

std::span<const Engine> engines() {
  static const std::vector<Engine> list{
      llama_cpp::llama_cpp(), llama_cpp::ik_llama_cpp(), pytorch::flexgen(),
      pytorch::accelerate(),  pytorch::deepspeed(),      pytorch::vllm(),
  };
  return list;
}

const Engine& find_engine(const TypedName& name) {
  std::vector<std::string> known;
  for (const Engine& engine : engines()) {
    if (letters_of(engine.name) == letters_of(name.text)) return engine;
    known.emplace_back(engine.name);
  }
  throw bad_input(name.where, "unknown engine " + in_quotes(name.text),
                  "Ollama, LM Studio and KoboldCpp run llama.cpp. Use one of: " + join(known, ", ") + ".");
}

}  // namespace spillcast
