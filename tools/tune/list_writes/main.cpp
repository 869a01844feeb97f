// sluice-list-writes FILE COMMAND...: runs the command, and lists in FILE each path that it or a child opens for
// writing or gives to a file, with a NUL behind. It finds them by watching the system calls.
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <string>

namespace {

namespace fs = std::filesystem;
using Call = decltype(__ptrace_syscall_info::entry);

/// Where a call has the new name of a file.
struct Naming {
  std::uint64_t number;
  int folder;  // the argument with its folder's descriptor, or -1
  int path;
};

// Newer architectures have only the forms that take a folder.
constexpr std::array namings{Naming{SYS_renameat2, 2, 3}, Naming{SYS_linkat, 2, 3},
#ifdef SYS_renameat
                             Naming{SYS_renameat, 2, 3},
#endif
#ifdef SYS_rename
                             Naming{SYS_rename, -1, 1}, Naming{SYS_link, -1, 1}
#endif
};
constexpr std::array openings{SYS_openat, SYS_openat2,
#ifdef SYS_open
                              SYS_open, SYS_creat
#endif
};

std::string text_at(pid_t thread, std::uint64_t address) {
  std::array<char, PATH_MAX + 1> text{};
  const iovec ours{text.data(), PATH_MAX};
  const iovec theirs{reinterpret_cast<void*>(address), PATH_MAX};  // NOLINT(performance-no-int-to-ptr)
  process_vm_readv(thread, &ours, 1, &theirs, 1, 0);               // it stops at a page that is not mapped
  return text.data();
}

/// After a call has succeeded. Empty if it has written no file.
fs::path written_by(pid_t thread, const Call& call, std::int64_t result) {
  const fs::path own = "/proc/" + std::to_string(thread);
  std::error_code ignored;
  if (std::ranges::count(openings, call.nr) > 0) {
    const fs::path link = own / "fd" / std::to_string(result);
    struct stat status{};  // the link's own mode is that of the descriptor
    return lstat(link.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0 ? read_symlink(link, ignored) : "";
  }
  const auto* const naming = std::ranges::find(namings, call.nr, &Naming::number);
  if (naming == namings.end()) return {};
  const int folder = naming->folder < 0 ? AT_FDCWD : static_cast<int>(call.args[naming->folder]);
  const fs::path base = read_symlink(folder == AT_FDCWD ? own / "cwd" : own / "fd" / std::to_string(folder), ignored);
  return base / text_at(thread, call.args[naming->path]);
}

void note_call(pid_t thread, Call& call, std::FILE* list) {
  __ptrace_syscall_info info{};
  ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(info), &info);
  if (info.op == PTRACE_SYSCALL_INFO_ENTRY) call = info.entry;
  if (info.op != PTRACE_SYSCALL_INFO_EXIT || info.exit.is_error != 0) return;
  const fs::path path = written_by(thread, call, info.exit.rval);
  if (!path.empty()) (void)std::fwrite(path.c_str(), 1, path.native().size() + 1, list);
}

/// Returns whether it could be traced, and has succeeded.
bool list_written_files(char** command, std::FILE* list) {
  const pid_t child = fork();
  if (child == 0) {
    (void)raise(SIGSTOP);
    execvp(command[0], command);
    _exit(127);
  }
  constexpr long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
  int status = 0;
  if (child < 0 || waitpid(child, &status, WUNTRACED) < 0 || ptrace(PTRACE_SEIZE, child, nullptr, options) != 0)
    return std::perror("ptrace"), false;
  kill(child, SIGCONT);
  std::map<pid_t, Call> calls;
  for (pid_t thread = 0; (thread = waitpid(-1, &status, __WALL)) > 0 && (WIFSTOPPED(status) || thread != child);) {
    if (!WIFSTOPPED(status)) continue;
    const bool is_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
    if (is_call) note_call(thread, calls[thread], list);
    const long signal = is_call || status >> 16 != 0 ? 0 : WSTOPSIG(status);
    ptrace(PTRACE_SYSCALL, thread, nullptr, signal);
  }
  return status == 0;
}

}  // namespace

int main(int argc, char** argv) {
  std::FILE* const list = argc < 3 ? nullptr : std::fopen(argv[1], "we");
  return list != nullptr && list_written_files(argv + 2, list) && std::fclose(list) == 0 ? 0 : 1;
}
