#include "sim/model/data_type.hpp"
#include "base/text.hpp"
namespace spillcast {
std::optional<DataType> find_data_type(std::string_view name) {
  for (const DataType& type : {types::fp32, types::fp16, types::bf16, types::int32}) {
    if (type.name == lower_case(name)) return type;
  }
  return {};
}
}  // namespace spillcast
