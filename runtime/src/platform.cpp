#include "platform.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "environment.hpp"

namespace sluice::detail {
namespace {

using SmallFile = std::array<char, 4096>;

std::string_view read_small_file(const char* path, SmallFile& buffer) noexcept {
  const int file = ::open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  const ssize_t length = ::read(file, buffer.data(), buffer.size());
  ::close(file);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

std::string read_small_file(const std::string& path) {
  SmallFile buffer;
  return std::string(read_small_file(path.c_str(), buffer));
}

/// The quota of one cgroup folder, of either version.
int quota_in(const std::string& folder) {
  std::string text = read_small_file(folder + "/cpu.max");
  if (text.empty()) {
    text = read_small_file(folder + "/cpu.cfs_quota_us") + read_small_file(folder + "/cpu.cfs_period_us");
  }
  char* rest = nullptr;
  const long quota = std::strtol(text.c_str(), &rest, 10);
  const long period = std::strtol(rest, nullptr, 10);
  return quota > 0 && period > 0 ? static_cast<int>((quota + period - 1) / period) : 0;
}

int tighter(int left, int right) { return left == 0 || right == 0 ? left + right : std::min(left, right); }

struct StackBounds {
  std::uintptr_t low = 0;
  std::size_t size = 0;
};

StackBounds find_stack() noexcept {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {1, 0};
  void* low = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(low), size};
}

/// The C library takes a thread's default from `ulimit -s`, but makes it 2 MiB if that is unlimited.
std::size_t stack_size_given(const pthread_attr_t& defaults) noexcept {
  constexpr std::size_t usual_limit = std::size_t{8} << 20U;
  constexpr std::size_t for_unlimited = std::size_t{64} << 20U;
  std::size_t size = 0;
  pthread_attr_getstacksize(&defaults, &size);
  rlimit limit{};
  const bool is_unlimited = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
  return std::max(size, is_unlimited ? for_unlimited : usual_limit);
}

}  // namespace

int cgroup_cores(const std::string& mount_point, const std::string& membership) {
  int cores = 0;
  for (std::size_t start = 0; start < membership.size();) {
    const std::size_t end = std::min(membership.find('\n', start), membership.size());
    const std::string line = membership.substr(start, end - start);  // id:controllers:path
    start = end + 1;
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::string root = controllers.empty() ? mount_point : mount_point + "/cpu";
    for (std::string path = line.substr(second + 1);; path.erase(path.rfind('/'))) {
      cores = tighter(cores, quota_in(root + path));
      if (path.find('/') == std::string::npos) break;
    }
  }
  return cores;
}

int available_cores() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
  const int cores = known ? CPU_COUNT(&allowed) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::max(1, tighter(cores, cgroup_cores("/sys/fs/cgroup", read_small_file("/proc/self/cgroup"))));
}

int start_thread(pthread_t& thread, void* (*main)(void*), void* argument) noexcept {
  pthread_attr_t attributes;
  if (const int error = pthread_attr_init(&attributes)) return error;
  pthread_attr_setstacksize(&attributes, stack_size_given(attributes));
  // A thread inherits these two. So no signal reaches it before it is set up, and the runtime's own arithmetic does not
  // trap because a caller's would.
  const SignalMask own_mask = SignalMask::of_this_thread();
  SignalMask::of_idle_thread().apply();
  std::fenv_t own_environment;
  std::fegetenv(&own_environment);
  std::fesetenv(FE_DFL_ENV);
  const int error = pthread_create(&thread, &attributes, main, argument);
  std::fesetenv(&own_environment);
  own_mask.apply();
  pthread_attr_destroy(&attributes);
  return error;
}

std::size_t resident_bytes() noexcept {
  SmallFile buffer;
  const std::string_view text = read_small_file("/proc/self/statm", buffer);  // in pages: all, resident, ...
  const std::string_view rest = text.substr(text.find(' ') + 1);
  std::size_t pages = 0;
  std::from_chars(std::to_address(rest.begin()), std::to_address(rest.end()), pages);
  return pages * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

bool has_stack_room() noexcept {
  constexpr std::size_t least_useful = std::size_t{256} * 1024;
  thread_local StackBounds stack;
  if (stack.low == 0) stack = find_stack();
  // Outside the bounds the caller is on a stack of the program's own making, of unknown size.
  const std::size_t left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack.low;
  return left <= stack.size && left >= std::max(stack.size / 2, least_useful);
}

ThreadProbe ThreadProbe::of_this_thread() noexcept {
  thread_local ThreadProbe probe;
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  if (probe.id_ == 0 || probe.clock_ != clock) {  // the clock changes in the child of a fork
    probe.clock_ = clock;
    probe.id_ = syscall(SYS_gettid);
  }
  return probe;
}

Nanoseconds ThreadProbe::cpu_time() const noexcept {
  timespec time{};
  if (clock_gettime(clock_, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

bool ThreadProbe::is_asleep() const noexcept {
  std::array<char, 64> path{};
  (void)std::snprintf(path.data(), path.size(), "/proc/self/task/%ld/stat", id_);
  SmallFile buffer;
  const std::string_view status = read_small_file(path.data(), buffer);  // id (name) state ...
  const std::size_t name_end = status.rfind(") ");
  return name_end == std::string_view::npos || !status.substr(name_end).starts_with(") R");
}

Nanoseconds process_cpu_time() noexcept {
  timespec time{};
  (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

long thread_number() noexcept {
  thread_local const long number = syscall(SYS_gettid);
  return number;
}

void relax_cpu() noexcept {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ __volatile__("yield");
#endif
}

}  // namespace sluice::detail
