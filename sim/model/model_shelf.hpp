#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "sim/model/model.hpp"

namespace spillcast {

/// Keeps the models that were loaded, for scenarios that share them. Any thread may use it.
class ModelShelf {
 public:
  /// As `load_model`. A shared model's warnings name the place where it was first asked for.
  std::shared_ptr<const Model> load(const ModelChoice& choice, const GraphOptions& options);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Model>> models_;
};

}  // namespace spillcast
