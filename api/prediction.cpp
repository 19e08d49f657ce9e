#include "api/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "api/detail/prediction_value.hpp"
#include "base/value_lists.hpp"

namespace spillcast {
namespace {

Value shares_value(const std::vector<Share>& shares) {
  Value object = Value::object();
  for (const Share& share : shares) object.set(share.name, share.value);
  return object;
}

Value memory_value(const std::vector<MemoryUse>& memories) {
  Value tiers = Value::object();
  for (const MemoryUse& memory : memories) {
    Value parts = Value::object();
    for (MemoryPart part : memory.parts) {
      std::ranges::replace(part.name, ' ', '_');
      parts.set(part.name, part.bytes);
    }
    tiers.set(memory.tier, Value::object()
                               .set("capacity_bytes", memory.capacity ? Value(*memory.capacity) : Value())
                               .set("used_bytes", memory.used)
                               .set("parts", parts));
  }
  return tiers;
}

Value verdicts_value(const std::vector<MeasuredVerdict>& verdicts) {
  Value list = Value::list();
  for (const MeasuredVerdict& verdict : verdicts) {
    Value causes = Value::list();
    for (const LikelyCause& cause : verdict.causes) {
      Value entry = Value::object().set("name", cause.name).set("description", cause.description);
      causes.push(entry.set("predicted", cause.predicted).set("check", cause.check));
    }
    Value entry = Value::object().set("key", verdict.key).set("value", verdict.measured);
    list.push(entry.set("normal", verdict.normal).set("verdict", verdict.sentence).set("causes", causes));
  }
  return list;
}

}  // namespace

Value figure_value(const std::string& key, double value) {
  const bool whole = key.ends_with("_bytes") || key == "max_context";
  return whole && std::abs(value) < 0x1p63 ? Value(std::llround(value)) : Value(value);
}

const Figure* Prediction::figure(const std::string& key) const {
  for (const Figure& candidate : figures) {
    if (candidate.key == key) return &candidate;
  }
  return nullptr;
}

Value to_value(const Prediction& prediction) {
  Value object = Value::object();
  object.set("version", 1).set("fits", prediction.fits);
  object.set("subject", prediction.subject).set("verdict", prediction.verdict);
  Value ranges = Value::object();
  for (const auto& [key, value, low, high] : prediction.figures) {
    object.set(key, figure_value(key, value));
    ranges.set(key, Value::list().push(figure_value(key, low)).push(figure_value(key, high)));
  }
  if (!prediction.measured.empty()) object.set("measured", verdicts_value(prediction.measured));
  Value remedies = Value::list();
  for (const Remedy& remedy : prediction.remedies) {
    remedies.push(Value::object().set("description", remedy.description).set("flags", remedy.flags));
  }
  return object.set("range", ranges)
      .set("range_basis", prediction.range_basis)
      .set("unvalidated", prediction.unvalidated)
      .set("would_narrow_range",
           prediction.narrowing_key.empty()
               ? Value()
               : Value::object().set("key", prediction.narrowing_key).set("fact", prediction.narrowing_fact))
      .set("bottleneck", prediction.bottleneck.empty() ? Value() : Value(prediction.bottleneck))
      .set("reason", prediction.reason)
      .set("busy", shares_value(prediction.busy))
      .set("critical_path", shares_value(prediction.critical_path))
      .set("memory", memory_value(prediction.memory))
      .set("assumptions", list_of(prediction.assumptions))
      .set("remedies", remedies)
      .set("warnings", list_of(prediction.warnings));
}

std::string to_json(const Prediction& prediction) {
  return to_json(to_value(prediction));
}

}  // namespace spillcast
