#include "tools/attach/proc.hpp"

#include <elf.h>
#include <llvm/ADT/StringRef.h>

#include <filesystem>
#include <fstream>

namespace sluice::attach {
namespace {

std::uint64_t number_in(llvm::StringRef text, unsigned radix) {
  std::uint64_t number = 0;
  text.consumeInteger(radix, number);
  return number;
}

}  // namespace

std::string status_field(pid_t thread, std::string_view name) {
  std::ifstream file(fmt::format("/proc/{}/status", thread));
  for (std::string line; std::getline(file, line);) {
    const auto [key, value] = llvm::StringRef(line).split(':');
    if (key == llvm::StringRef(name)) return value.trim().str();
  }
  return "";
}

char state_of(pid_t thread) { return (status_field(thread, "State") + 'X')[0]; }

pid_t tracer_of(pid_t thread) { return static_cast<pid_t>(number_in(status_field(thread, "TracerPid"), 10)); }

bool is_listed(pid_t thread, std::string_view set, int signal) {
  return (number_in(status_field(thread, set), 16) >> (signal - 1)) % 2 == 1;
}

bool is_about_to_take(pid_t thread, int signal) {
  const bool is_pending = is_listed(thread, "SigPnd", signal) || is_listed(thread, "ShdPnd", signal);
  return is_pending && !is_listed(thread, "SigBlk", signal);
}

std::vector<pid_t> threads_of(pid_t process) {
  std::vector<pid_t> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", process), error), end; entry != end;
       entry.increment(error))
    threads.push_back(static_cast<pid_t>(number_in(entry->path().filename().native(), 10)));
  return threads;
}

Address entry_point_of(pid_t process) {
  std::ifstream file(fmt::format("/proc/{}/auxv", process), std::ios::binary);
  for (Elf64_auxv_t entry{}; file.read(reinterpret_cast<char*>(&entry), sizeof(entry));) {
    if (entry.a_type == AT_ENTRY) return entry.a_un.a_val;
  }
  return 0;
}

std::string explain_refusal(pid_t process, int error) {
  if (error == ESRCH || state_of(process) == 'Z') return "there is no such process, or it has ended";
  const std::string refusal = fmt::format("ptrace was refused ({}): ", std::generic_category().message(error));
  if (const pid_t tracer = tracer_of(process))
    return refusal + fmt::format("process {} ({}) traces it already", tracer, status_field(tracer, "Name"));
  if (geteuid() != 0 && number_in(status_field(process, "Uid"), 10) != geteuid())
    return refusal + "it belongs to another user";
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  if (scope == 1 && geteuid() != 0)
    return refusal + "kernel.yama.ptrace_scope is 1; start the program after '--', or set that to 0";
  if (scope > 1) return refusal + fmt::format("kernel.yama.ptrace_scope is {}", scope);
  return refusal + "a container or a security module forbids it; in a container, add the capability SYS_PTRACE";
}

}  // namespace sluice::attach
