#pragma once

#include <cstddef>

#include "base/units.hpp"

namespace spillcast {

/// Zeroed, page-aligned RAM, all of it present from the start so that no run pays for page faults.
class Pages {
 public:
  /// Throws a failure that states the size if the system refuses.
  explicit Pages(Bytes bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::byte* data() const { return data_; }
  Bytes size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  Bytes size_;
};

/// What a new program could use now: the system's available RAM, within this process's cgroup limit.
Bytes available_ram();

}  // namespace spillcast
