#include "sim/model/model_shelf.hpp"

#include <fmt/format.h>

namespace spillcast {
namespace {

std::string key_of(const ModelChoice& choice, const GraphOptions& options) {
  // Unpacked, so that a new member cannot be forgotten here.
  const auto& [name, weights, experts, kv, size, layers] = choice;
  const auto& [generating, for_executor, as_gguf, image] = options;
  const auto text = [](const std::optional<TypedName>& type) { return type ? type->text : ""; };
  return fmt::format("{}\n{}\n{}\n{}\n{} {} {} {} {} {}", name.text, text(weights), text(experts), text(kv),
                     size.value_or(0), layers.value_or(0), generating, for_executor, as_gguf, image);
}

}  // namespace

std::shared_ptr<const Model> ModelShelf::load(const ModelChoice& choice, const GraphOptions& options) {
  const std::string key = key_of(choice, options);
  std::unique_lock lock(mutex_);
  if (const auto found = models_.find(key); found != models_.end()) return found->second;
  lock.unlock();
  auto model = std::make_shared<const Model>(load_model(choice, options));
  lock.lock();
  return models_.emplace(key, std::move(model)).first->second;
}

}  // namespace spillcast
