#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/measurement.hpp"

namespace spillcast {

/// A figure of docs/scenario.md, such as "total_s".
struct Figure {
  std::string key;
  double value = 0;
  /// Meant to hold the real figure four times out of five. Equal to `value` for a figure that is exact.
  double low = 0;
  double high = 0;
};

struct Share {
  std::string name;
  double value = 0;
};

struct MemoryPart {
  /// A role ("weights", "experts", "kv", "activations"), "buffers" for data in transit, "runtime" or
  /// "other programs".
  std::string name;
  std::int64_t bytes = 0;
};

struct MemoryUse {
  /// "gpu", "ram" or "disk".
  std::string tier;
  /// For people: "GPU", "RAM", "Unified memory", "Budget", "Disk".
  std::string label;
  /// Empty is unlimited.
  std::optional<std::int64_t> capacity;
  std::int64_t used = 0;
  std::vector<MemoryPart> parts;
};

/// A stretch of one pass through the model, small enough to draw as text.
struct StepSketch {
  struct Busy {
    /// Seconds from the start of the stretch.
    double start = 0;
    double end = 0;
    int layer = 0;
  };
  struct Lane {
    std::string name;
    std::vector<Busy> busy;
  };

  /// "decode step 2 of 31, layers 0 to 5 of 96"
  std::string title;
  double seconds = 0;
  std::vector<Lane> lanes;
};

/// A change that makes a job fit, checked by predicting it.
struct Remedy {
  /// "Pass 8 sequences through a layer at a time"
  std::string description;
  /// Ready for a shell: "--set plan.slice=8".
  std::string flags;
};

struct Prediction {
  bool fits = false;
  /// "opt-175b (fp16) on rtx-4090 with 512 GiB of RAM: 1 x 512 tokens in, 32 out"
  std::string subject;
  /// One sentence: where the data lives, or which memory is short and by how much.
  std::string verdict;
  /// Those that apply to the job. Only the memory figures, if it does not fit.
  std::vector<Figure> figures;
  /// What the ranges rest on, in a sentence.
  std::string range_basis;
  /// Whether an engine was never scored on a published run.
  bool unvalidated = false;
  /// The fact that would narrow the ranges most, and the key that states it. Empty if none would.
  std::string narrowing_fact;
  std::string narrowing_key;
  /// "link", "gpu_compute"...; empty if it does not fit.
  std::string bottleneck;
  /// Why that limits it, in a sentence or two with the figures.
  std::string reason;
  /// Each resource's busy time, and its part of the critical path, as shares of the whole time.
  std::vector<Share> busy;
  std::vector<Share> critical_path;
  std::vector<MemoryUse> memory;
  StepSketch sketch;
  /// The defaults that mattered, a sentence each.
  std::vector<std::string> assumptions;
  std::vector<Remedy> remedies;
  std::vector<std::string> warnings;
  /// One for each figure that the user measured.
  std::vector<MeasuredVerdict> measured;

  /// Null where the figure does not apply.
  const Figure* figure(const std::string& key) const;
};

/// The object that `spillcast predict --json` prints.
std::string to_json(const Prediction& prediction);

}  // namespace spillcast
