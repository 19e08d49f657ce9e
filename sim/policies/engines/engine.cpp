#include "sim/policies/engines/engine.hpp"

#include <cctype>

#include "base/text.hpp"

namespace spillcast {

// Each is defined in the folder of its name.
Engine llama_cpp_engine();
Engine ik_llama_cpp_engine();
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

std::span<const NamedEngine> engines() {
  static const std::vector<NamedEngine> list{
      // Programs in C++.
      {"llama.cpp", llama_cpp_engine},
      {"ik_llama.cpp", ik_llama_cpp_engine},

      // Programs in Python.
      {"flexgen", pytorch::flexgen},
      {"accelerate", pytorch::accelerate},
      {"deepspeed", pytorch::deepspeed},
      {"vllm", pytorch::vllm},
  };
  return list;
}

const NamedEngine& find_engine(const TypedName& name) {
  std::vector<std::string> known;
  for (const NamedEngine& engine : engines()) {
    if (letters_of(engine.name) == letters_of(name.text)) return engine;
    known.emplace_back(engine.name);
  }
  throw bad_input(name.where, "unknown engine " + in_quotes(name.text),
                  "Use one of: " + join(known, ", ") + ".");
}

}  // namespace spillcast
