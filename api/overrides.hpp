#pragma once

#include <string_view>

namespace spillcast {

/// Whether a change to the key `changed` would do nothing, or mislead, while `other` kept its value.
bool is_overridden_by(std::string_view changed, std::string_view other);

}  // namespace spillcast
