#pragma once

#include <string>
#include <vector>

#include "base/value.hpp"
#include "sim/model/model_choice.hpp"

namespace spillcast {

struct CatalogueModel {
  std::string name;
  /// The file and line, for messages.
  std::string where;
  /// The keys of a Hugging Face configuration.
  Value config;
};

/// The built-in models, then the user's own.
std::vector<std::string> catalogue_model_names();

/// Also takes a name as its publisher writes it: "meta-llama/Meta-Llama-3-8B-Instruct".
/// Throws bad input that gives the nearest names.
CatalogueModel find_catalogue_model(const TypedName& name);

}  // namespace spillcast
