// What the runtime asks the operating system about cores, memory and stacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace sluice::detail {

/// The calling thread's number in the system.
long thread_number() noexcept;

/// Whether a thread of this process runs, or only waits for a core.
bool is_runnable(long thread) noexcept;

/// The cores that CPU affinity and the cgroup quota allow.
int available_cores();

/// What all programs have made of the cores in the affinity: sums over those cores, in the system's own ticks.
struct CoreTimes {
  int cores = 0;
  std::uint64_t all = 0;
  std::uint64_t spare = 0;  // idle, or with programs of lowered priority, or stolen by the virtual machine's host
};
CoreTimes core_times() noexcept;

/// Lets the runtime's threads use the cores that the calling thread may use, besides those that they have.
void share_affinity() noexcept;
/// Binds a thread of the runtime to all the cores that were shared.
void adopt_shared_affinity() noexcept;

// The tightest limits on the way from a cgroup to the root. `membership` is the text of /proc/self/cgroup.
/// Rounded up; 0 if there is none.
int cgroup_cores(const std::string& mount_point, const std::string& membership);
/// In bytes; SIZE_MAX if there is none.
std::size_t cgroup_memory(const std::string& mount_point, const std::string& membership);

/// The bytes that the process can still get from the machine, its cgroup and its resource limits.
std::size_t available_memory();

/// The memory that the process holds; 0 if that cannot be found out.
std::size_t resident_bytes() noexcept;

/// Whether the calling thread has used less than half of a stack of a useful size.
bool has_stack_room() noexcept;

}  // namespace sluice::detail
