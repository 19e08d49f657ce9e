// libFuzzer's entry points. With no arguments it lists the targets. Otherwise:
//   fuzzer --target=NAME [--seeds=FOLDER] [--seconds=N] [LIBFUZZER_ARGUMENT...]
// The seeds are written to that folder first. The seconds are of CPU time, whatever else the machine does.
#include <fmt/format.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <optional>

#include "tests/fuzz/program/mutator.hpp"
#include "tests/fuzz/targets/targets.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace spillcast::fuzz {
namespace {

/// A hang is judged by CPU time, which a busy machine does not stretch. This is about five seconds
/// without the sanitizers.
constexpr int hang_seconds = 60;

struct Session {
  explicit Session(const Target& chosen) : target(chosen), mutator(source_path(chosen.source)) {
    furnish(folder);
  }

  const Target& target;
  const Mutator mutator;
  const TemporaryFolder folder;
  std::optional<std::clock_t> end;
};

std::optional<Session> session;

std::string option(std::span<char*> arguments, std::string_view start) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(start)) return std::string(argument.substr(start.size()));
  }
  return "";
}

void begin(std::span<char*> arguments) {
  const std::string name = option(arguments, "--target=");
  const auto target = std::ranges::find(targets(), name, &Target::name);
  if (target == targets().end()) {
    for (const Target& known : targets()) fmt::print("{} {}\n", known.name, known.brief_runs);
    std::exit(arguments.size() == 1 ? 0 : 2);
  }
  session.emplace(*target);
  if (const std::string folder = option(arguments, "--seeds="); !folder.empty()) {
    int number = 0;
    for (const std::string& seed : seeds_of(name))
      std::ofstream(fmt::format("{}/seed-{}", folder, ++number)) << seed;
  }
  if (const std::string seconds = option(arguments, "--seconds="); !seconds.empty())
    session->end = std::stol(seconds) * CLOCKS_PER_SEC;
  std::signal(SIGPROF, [](int) { std::abort(); });
}

void allow_seconds(int seconds) {
  const itimerval timer{.it_interval = {}, .it_value = {seconds, 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  begin({*arguments, static_cast<std::size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  allow_seconds(hang_seconds);
  attempt(session->target, {reinterpret_cast<const char*>(data), size}, session->folder);
  allow_seconds(0);
  // On this signal libFuzzer prints its figures and exits.
  if (session->end && std::clock() >= *session->end) std::raise(SIGUSR1);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  std::string input(reinterpret_cast<const char*>(data), size);
  session->mutator.change(input, random);
  return input.copy(reinterpret_cast<char*>(data), most);
}

}  // namespace spillcast::fuzz
