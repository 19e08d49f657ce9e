#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"

namespace spillcast {

struct Outcome {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;

  /// Standard output, parsed.
  Value json() const { return parse_json(out, "standard output"); }
};

/// Runs a line of shell with the built `spillcast` first on the PATH, and nothing on standard input.
Outcome run_shell(const std::string& line);

/// Runs the built program. The test's CMakeLists.txt needs `add_dependencies(NAME_test spillcast)`.
Outcome run_spillcast(const std::vector<std::string>& arguments);

}  // namespace spillcast
