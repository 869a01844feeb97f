// Runs scenarios under a range of seeds, each in a process of its own since the runtime's state is process-wide.
//
// The parent allocates nothing between seeds. The runtime compares some addresses, so a replay must begin with the same
// heap.
#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string_view>

#include "scheduler.hpp"

namespace simulation {
namespace {

constexpr unsigned patience_in_seconds = 120;
constexpr int most_failures = 3;
constexpr Seed seeds_between_repeats = 16;

void prepare_process() {
  static std::array<char, BUFSIZ> buffer;
  (void)std::setvbuf(stdout, buffer.data(), _IOLBF, buffer.size());
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_PERTURB, 0xA5);  // so that a use of freed memory tends to show
  // NOLINTEND(concurrency-mt-unsafe)
}

/// The baton passes several times faster within a core.
void stay_on_this_core() {
  cpu_set_t cores{};
  CPU_SET(sched_getcpu(), &cores);
  sched_setaffinity(0, sizeof(cores), &cores);
}

std::optional<Schedule> run_in_child(const Scenario& scenario, Seed seed) {
  static void* const shared =
      mmap(nullptr, sizeof(Schedule), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = shared != MAP_FAILED ? fork() : -1;
  if (child == 0) {
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    alarm(patience_in_seconds);
    stay_on_this_core();
    *static_cast<Schedule*>(shared) = Scheduler::run(scenario, seed);
    std::_Exit(EXIT_SUCCESS);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    std::perror("cannot run a child process");
    std::_Exit(2);
  }
  if (status == 0) return *static_cast<Schedule*>(shared);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    std::puts("a thread blocks or loops outside the seam");
  } else if (WIFSIGNALED(status) && WTERMSIG(status) != SIGABRT) {
    std::printf("crash: signal %d\n", WTERMSIG(status));
  }
  return std::nullopt;
}

void print_schedule(const Schedule& schedule) {
  std::printf("%" PRIu64 " steps, %" PRIu64 " switches, hash %016" PRIx64 "\n", schedule.steps, schedule.switches,
              schedule.hash);
}

bool explore(const char* program, const Scenario& scenario, Seed first, Seed count) {
  Schedule total;
  int failures = 0;
  Seed done = 0;
  for (; done < count && failures < most_failures; ++done) {
    const Seed seed = first + done;
    std::optional<Schedule> schedule = run_in_child(scenario, seed);
    if (schedule && seed % seeds_between_repeats == 0 && run_in_child(scenario, seed) != schedule) {
      std::puts("a second run has another schedule");
      schedule.reset();
    }
    if (!schedule) {
      ++failures;
      std::printf("FAILED; to replay: %s %s %" PRIu64 "\n", program, scenario.name, seed);
      continue;
    }
    total.steps += schedule->steps;
    total.switches += schedule->switches;
    total.hash ^= schedule->hash;
  }
  std::printf("%s: %d of %" PRIu64 " seeds failed; ", scenario.name, failures, done);
  print_schedule(total);
  return failures == 0;
}

/// In this process, for a debugger.
[[noreturn]] void replay(const Scenario& scenario, Seed seed) {
  stay_on_this_core();
  const Schedule schedule = Scheduler::run(scenario, seed);
  std::printf("%s\n%s: passed; ", Scheduler::get().describe().c_str(), scenario.name);
  print_schedule(schedule);
  std::_Exit(EXIT_SUCCESS);
}

std::optional<Seed> parse_seed(const char* text) {
  Seed value = 0;
  const char* const end = text + std::strlen(text);
  const auto [rest, error] = std::from_chars(text, end, value);
  return error == std::errc() && rest == end ? std::optional(value) : std::nullopt;
}

/// The toys are meant to fail, so `all` leaves them out.
bool is_selected(std::string_view name, std::string_view wanted) {
  const std::string_view group = name.substr(0, name.find('/'));
  return wanted == name || wanted == group || (wanted == "all" && group != "toy");
}

int print_usage() {
  (void)std::fputs("usage: simulate all|GROUP|SCENARIO FIRST_SEED COUNT\n       simulate SCENARIO SEED\n", stderr);
  for (const Scenario* each = Scenario::newest; each != nullptr; each = each->next)
    (void)std::fprintf(stderr, "  %s\n", each->name);
  return 2;
}

}  // namespace
}  // namespace simulation

int main(int argc, char** argv) {
  using namespace simulation;
  if (argc != 3 && argc != 4) return print_usage();
  const std::string_view wanted = argv[1];
  const std::optional<Seed> first = parse_seed(argv[2]);
  const Seed count = argc == 4 ? parse_seed(argv[3]).value_or(0) : 1;
  if (!first || count == 0) return print_usage();
  prepare_process();
  bool is_known = false;
  bool passed = true;
  for (const Scenario* each = Scenario::newest; each != nullptr; each = each->next) {
    if (argc == 3 && wanted == each->name) replay(*each, *first);
    if (argc == 3 || !is_selected(each->name, wanted)) continue;
    is_known = true;
    passed = explore(argv[0], *each, *first, count) && passed;
  }
  if (!is_known) return print_usage();
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
