#pragma once

#include <string>
#include <vector>

#include "api/progress.hpp"
#include "api/question.hpp"

namespace spillcast {

struct CalibrateOptions {
  /// The profile to write.
  std::string output;
  /// "cpu" or "cuda". Empty is cuda where there is a GPU.
  std::string device;
  /// The disk to measure is the one that holds this folder. Empty is $TMPDIR, or else /var/tmp.
  std::string folder;
  /// Fit to this measured trace, or output of llama-bench, instead of probing.
  std::string from;
  /// A profile whose figures stay, where they are not measured again.
  std::string base;
  bool only_disk = false;
  /// For the CPU's kernels. 0 is every core.
  int threads = 0;
  /// About how long the probes may take. Less is coarser.
  double seconds = 20;
  Progress progress;
  /// Settings for what llama-bench's output does not say of the machine or the model. Its file is not read.
  Question known;
};

struct Calibration {
  struct Reading {
    /// Its key in the profile, and its value with a unit.
    std::string key;
    std::string value;
  };
  std::string description;
  std::vector<Reading> readings;
  /// How many shapes of kernel were timed, or kinds fitted.
  int kernels = 0;
  std::vector<std::string> warnings;
  /// A test of llama-bench, in tokens per second, with its prediction before and after the fit.
  struct Test {
    std::string name;
    double measured = 0;
    double before = 0;
    double after = 0;
  };
  std::vector<Test> tests;
};

/// Measures this machine with probes that know nothing of any scenario. A stop throws, and writes nothing.
Calibration calibrate(const CalibrateOptions& options);

/// The object that `spillcast calibrate --json` prints.
std::string to_json(const Calibration& calibration);

}  // namespace spillcast
