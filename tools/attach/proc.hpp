// What /proc says about a thread or a process.
#pragma once

#include <vector>

#include "tools/attach/memory.hpp"

namespace sluice::attach {

/// A field of its `status`, or nothing.
std::string status_field(pid_t thread, std::string_view name);

/// `R` if it runs, `S` if it sleeps, and so on. `X` if it is gone.
char state_of(pid_t thread);
pid_t tracer_of(pid_t thread);
/// Whether a set of signals in its `status`, such as `SigBlk`, has that one.
bool is_listed(pid_t thread, std::string_view set, int signal);
/// Whether it will take that signal as soon as it runs.
bool is_about_to_take(pid_t thread, int signal);

std::vector<pid_t> threads_of(pid_t process);
Address entry_point_of(pid_t process);

/// Why ptrace has refused a process with that error, and what to do.
std::string explain_refusal(pid_t process, int error);

}  // namespace sluice::attach
