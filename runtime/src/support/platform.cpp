#include "platform.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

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

/// The number behind `key` in a text, or at its start.
std::optional<std::size_t> number_in(std::string_view text, std::string_view key = "") noexcept {
  const std::size_t place = text.find(key);
  if (place == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', place + key.size())));
  std::size_t number = 0;
  const std::errc error = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number).ec;
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

/// The folders that limit a process for one controller: those on the way from its cgroup to the root.
std::vector<std::string> cgroup_folders(const std::string& mount_point, const std::string& membership,
                                        const std::string& controller) {
  std::vector<std::string> folders;
  for (std::size_t start = 0; start < membership.size();) {
    const std::size_t end = std::min(membership.find('\n', start), membership.size());
    const std::string line = membership.substr(start, end - start);  // id:controllers:path
    start = end + 1;
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos) continue;
    std::string root = mount_point;
    if (!controllers.empty()) root += '/' + controller;
    for (std::string path = line.substr(second + 1);; path.erase(path.rfind('/'))) {
      folders.push_back(root + path);
      if (path.find('/') == std::string::npos) break;
    }
  }
  return folders;
}

/// The cores that the main thread or the calling one may use. Either may have been bound for a job of its own.
cpu_set_t allowed_cores() noexcept {
  cpu_set_t own{};
  cpu_set_t of_main{};
  sched_getaffinity(0, sizeof(own), &own);
  sched_getaffinity(getpid(), sizeof(of_main), &of_main);
  CPU_OR(&own, &own, &of_main);
  return own;
}

std::array<std::atomic<unsigned long>, sizeof(cpu_set_t) / sizeof(unsigned long)> shared_cores;
using CoreWords = std::array<unsigned long, shared_cores.size()>;

}  // namespace

int cgroup_cores(const std::string& mount_point, const std::string& membership) {
  int cores = 0;
  for (const std::string& folder : cgroup_folders(mount_point, membership, "cpu"))
    cores = tighter(cores, quota_in(folder));
  return cores;
}

#ifndef SLUICE_TEST_SIMULATION
int available_cores() {
  const cpu_set_t allowed = allowed_cores();  // which is empty on a machine with more cores than it has bits
  const int cores = CPU_COUNT(&allowed) > 0 ? CPU_COUNT(&allowed) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  return std::max(1, tighter(cores, cgroup_cores("/sys/fs/cgroup", read_small_file("/proc/self/cgroup"))));
}

// See proc_stat(5). A line for all cores comes first, and then one for each.
CoreTimes core_times() noexcept {
  CoreTimes sum;
  std::FILE* const file = std::fopen("/proc/stat", "re");
  if (file == nullptr) return sum;
  const cpu_set_t allowed = allowed_cores();
  for (std::array<char, 512> line{};
       std::fgets(line.data(), line.size(), file) != nullptr && std::string_view(line.data()).starts_with("cpu");) {
    char* next = line.data() + 3;
    if (*next == ' ') continue;
    if (const unsigned long core = std::strtoul(next, &next, 10); !CPU_ISSET(core, &allowed)) continue;
    std::array<std::uint64_t, 8> ticks{};
    for (std::uint64_t& each : ticks) each = std::strtoull(next, &next, 10);
    const auto [user, nice, system, idle, io_wait, interrupts, soft_interrupts, stolen] = ticks;
    const std::uint64_t spare = nice + idle + io_wait + stolen;
    sum = {sum.cores + 1, sum.all + spare + user + system + interrupts + soft_interrupts, sum.spare + spare};
  }
  (void)std::fclose(file);
  return sum;
}
#endif

void share_affinity() noexcept {
  const auto words = std::bit_cast<CoreWords>(allowed_cores());
  for (std::size_t i = 0; i < words.size(); ++i) {
    if ((words[i] & ~shared_cores[i].load()) != 0) shared_cores[i].fetch_or(words[i]);
  }
}

void adopt_shared_affinity() noexcept {
  thread_local CoreWords adopted{};
  CoreWords words{};
  std::ranges::copy(shared_cores, words.begin());
  const auto cores = std::bit_cast<cpu_set_t>(words);
  if (std::exchange(adopted, words) != words) sched_setaffinity(0, sizeof(cores), &cores);
}

std::size_t cgroup_memory(const std::string& mount_point, const std::string& membership) {
  std::size_t least = SIZE_MAX;
  for (const std::string& folder : cgroup_folders(mount_point, membership, "memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"})
      least = std::min(least, number_in(read_small_file(folder + file)).value_or(SIZE_MAX));
  }
  return least;
}

#ifndef SLUICE_TEST_SIMULATION
std::size_t available_memory() {
  constexpr std::size_t kibibyte = 1024;
  const std::optional<std::size_t> free = number_in(read_small_file("/proc/meminfo"), "MemAvailable:");
  const auto less = [](std::size_t limit, std::size_t used) { return limit - std::min(limit, used); };
  std::size_t least = less(cgroup_memory("/sys/fs/cgroup", read_small_file("/proc/self/cgroup")), resident_bytes());
  const std::string status = read_small_file("/proc/self/status");
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:\t"), std::pair(RLIMIT_DATA, "VmData:\t")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0)
      least = std::min(least, less(limit.rlim_cur, number_in(status, key).value_or(0) * kibibyte));
  }
  return free ? std::min(least, *free * kibibyte) : least;
}

std::size_t resident_bytes() noexcept {
  SmallFile buffer;
  const std::string_view text = read_small_file("/proc/self/statm", buffer);  // in pages: all, resident, ...
  return number_in(text, " ").value_or(0) * static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}
#endif

bool has_stack_room() noexcept {
  constexpr std::size_t least_useful = std::size_t{256} * 1024;
  thread_local StackBounds stack;
  if (stack.low == 0) stack = find_stack();
  // Outside the bounds the caller is on a stack of the program's own making, of unknown size.
  const std::size_t left = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack.low;
  return left <= stack.size && left >= std::max(stack.size / 2, least_useful);
}

bool is_runnable(long thread) noexcept {
  std::array<char, 64> path{};
  (void)std::snprintf(path.data(), path.size(), "/proc/self/task/%ld/stat", thread);
  SmallFile buffer;
  const std::string_view status = read_small_file(path.data(), buffer);  // id (name) state ...
  const std::size_t name_end = status.rfind(") ");
  return name_end != std::string_view::npos && status.substr(name_end).starts_with(") R");
}

long thread_number() noexcept {
  thread_local const long number = syscall(SYS_gettid);
  return number;
}

}  // namespace sluice::detail
