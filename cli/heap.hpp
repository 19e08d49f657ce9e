#pragma once

namespace spillcast {

/// For a command that lives a few milliseconds, a quarter of which would go to page faults: the next
/// megabytes of heap come from huge pages, where the system has them, and are never given back.
void prepare_short_lived_heap();

}  // namespace spillcast
