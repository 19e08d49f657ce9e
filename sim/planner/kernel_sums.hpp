#pragma once

#include <map>
#include <mutex>

#include "sim/forecast/forecast.hpp"

namespace spillcast::planner {

/// Operations whose processor is chosen by the same rule.
enum class Group : std::uint8_t {
  dense,   // with a weight, in a block
  shared,  // an expert that every token uses, which can run beside the routed ones
  head,
  experts,
  attention,
  other,
};

constexpr auto names_of(Group /*tag*/) {
  return name_list("dense", "shared", "head", "experts", "attention", "other");
}

/// The kernels of the mean pass of a loop, each running alone.
struct PassKernels {
  using ByGroup = Tally<Group, names_of(Group{}).size()>;
  ByGroup gpu_seconds;
  ByGroup cpu_seconds;
  /// What the CPU's kernels read and write.
  ByGroup cpu_bytes;
  /// The bytes of the experts that are chosen, over those of all the experts.
  double experts_chosen = 0;

  void add(const PassKernels& other, double times);
};

/// Times each distinct operation once for a size of slice. Any thread may use it.
class KernelSums {
 public:
  KernelSums(const Situation& situation, std::vector<Loop> loops);

  /// One for each loop.
  const std::vector<PassKernels>& of_slice(std::int64_t sequences) const;

 private:
  struct Distinct {
    std::int32_t operation;
    double count;
    Group group;
    std::vector<Tile> tiles;
  };

  PassKernels sum(const Loop& loop, std::int64_t sequences) const;

  std::shared_ptr<const Graph> graph_;
  Machine machine_;
  bool plain_attention_;
  std::vector<Loop> loops_;
  std::vector<Distinct> distinct_;
  mutable std::mutex mutex_;
  mutable std::map<std::int64_t, std::vector<PassKernels>> known_;
};

}  // namespace spillcast::planner
