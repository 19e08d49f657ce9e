#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "tests/support/paths.hpp"

namespace spillcast {

/// The folder that scripts/fetch_test_models.py fills, under $SPILLCAST_TEST_MODELS if that is set.
inline std::string real_model_path(const std::string& name) {
  const char* models = std::getenv("SPILLCAST_TEST_MODELS");
  return (models != nullptr ? std::string(models) : source_path("build/models")) + "/" + name;
}

/// Whether the model is missing and a test may therefore skip, which in CI it never may for GPT-2.
inline bool may_skip_without_model(const std::string& name) {
  const char* ci = std::getenv("CI");
  if (name == "gpt2" && ci != nullptr && std::string(ci) == "true") return false;
  return access((real_model_path(name) + "/model.safetensors").c_str(), R_OK) != 0;
}

#define REQUIRE_MODEL(name)                      \
  if (::spillcast::may_skip_without_model(name)) \
  GTEST_SKIP() << "scripts/fetch_test_models.py has not fetched " << (name)

}  // namespace spillcast
