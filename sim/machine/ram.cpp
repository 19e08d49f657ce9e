#include "sim/machine/ram.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

/// Speeds in MT/s: JEDEC's slowest grade, the commonest, and somewhat over the fastest that is sold.
struct Family {
  std::string_view name;
  int slowest;
  int usual;
  int fastest;
};

// A name comes before any that is its prefix.
constexpr std::array<Family, 8> families{{{"DDR3", 800, 1600, 3200},
                                          {"DDR4", 1600, 3200, 5600},
                                          {"DDR5", 3200, 5600, 12800},
                                          {"MRDIMM", 6400, 8800, 17600},
                                          {"LPDDR4X", 1600, 4266, 4800},
                                          {"LPDDR4", 1600, 3200, 4800},
                                          {"LPDDR5X", 4266, 8533, 12800},
                                          {"LPDDR5", 3200, 6400, 9600}}};

}  // namespace

RamKind parse_ram_kind(std::string_view text, const std::string& where) {
  std::string plain = lower_case(text);
  std::erase_if(plain, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  for (const Family& family : families) {
    if (!plain.starts_with(lower_case(family.name))) continue;
    const std::string_view rest = std::string_view(plain).substr(family.name.size());
    int speed = rest.empty() ? family.usual : 0;
    const std::string_view unit(std::from_chars(rest.begin(), rest.end(), speed).ptr, rest.end());
    // Shops print MHz for MT/s.
    if (!unit.empty() && unit != "mt/s" && unit != "mhz") break;
    if (speed < family.slowest || speed > family.fastest) {
      throw bad_input(where, fmt::format("{} is not a speed of {}", in_quotes(text), family.name),
                      fmt::format("Give {} to {} MT/s, which is twice the memory clock.", family.slowest,
                                  family.fastest));
    }
    return {fmt::format("{}-{}", family.name, speed), speed * 1e6, rest.empty()};
  }
  throw bad_input(
      where, "unknown kind of RAM " + in_quotes(text),
      "Write it as \"DDR4-3200\", \"DDR5-5600\" or \"LPDDR5X-8533\", or give machine.ram_bandwidth.");
}

// Published read rates over the channels' peak. Two channels: 0.88 (Core i7-1260P, dendibakh/perf-book) and
// 0.89 (Xeon Silver 4510, JustVugg/colibri#537). Four: 0.79 (two of the latter). Eight and more: 0.73
// (Threadripper PRO 7965WX, ikawrakow/ik_llama.cpp#258) and 0.66 (EPYC 7452, kvcache-ai/ktransformers#2175).
double read_efficiency(int channels) {
  if (channels <= 2) return 0.88;
  return channels <= 4 ? 0.79 : 0.70;
}

double ram_read_rate(const RamKind& kind, int channels) {
  return kind.transfers_per_s * 8 * channels * read_efficiency(channels);
}

}  // namespace spillcast
