// The start and the end of a program that is built with `--mpi`. The linker's `--wrap=main` has the C library call
// this file in place of `main`, after the static initialisers.
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>

#include "../support/settings.hpp"
#include "coordinator.hpp"
#include "server.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" int __real_main(int argc, char** argv, char** environment);
extern "C" int __wrap_main(int argc, char** argv, char** environment);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace sluice::detail {
namespace {

/// What each rank tells the others at the start.
struct Introduction {
  std::array<char, 128> host{};
  cpu_set_t affinity{};
  int threads = 1;
  bool threads_are_fixed = false;
  Time clock;
};

/// A hash of the executable, and of the shared libraries that hold remote filters.
std::size_t identify_build() {
  std::vector<std::string> paths{"/proc/self/exe"};
  for (unsigned number = 1; number <= count_remote_filters(); ++number) {
    Dl_info info{};
    link_map* object = nullptr;
    const bool is_found =
        dladdr1(&remote_filter_at(number), &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0;
    if (is_found && *object->l_name != '\0' && paths.back() != object->l_name) paths.emplace_back(object->l_name);
  }
  std::size_t hash = count_remote_filters();
  std::string block(mebibyte, ' ');
  for (const std::string& path : paths) {
    for (std::ifstream file(path, std::ios::binary); file;) {
      const auto length = file.read(block.data(), static_cast<std::streamsize>(block.size())).gcount();
      hash = (hash * 31) + std::hash<std::string_view>()({block.data(), static_cast<std::size_t>(length)});
    }
  }
  return hash;
}

/// Ranks that may run on the same cores share them out.
std::vector<int> share_threads(const std::vector<Introduction>& ranks) {
  std::map<std::string, std::array<int, CPU_SETSIZE>> sharers;
  for (const Introduction& rank : ranks) {
    std::array<int, CPU_SETSIZE>& counts = sharers[rank.host.data()];
    for (std::size_t core = 0; core < CPU_SETSIZE; ++core) counts[core] += CPU_ISSET(core, &rank.affinity) ? 1 : 0;
  }
  std::vector<int> threads;
  for (const Introduction& rank : ranks) {
    const std::array<int, CPU_SETSIZE>& counts = sharers[rank.host.data()];
    double cores = 0;
    for (std::size_t core = 0; core < CPU_SETSIZE; ++core)
      cores += CPU_ISSET(core, &rank.affinity) ? 1.0 / counts[core] : 0;
    threads.push_back(rank.threads_are_fixed ? rank.threads
                                             : std::clamp(static_cast<int>(std::lround(cores)), 1, rank.threads));
  }
  return threads;
}

// NOLINTBEGIN(concurrency-mt-unsafe): before the runtime has threads
void tune_allocator(int rank, int threads) {
  // A rank has many more threads than run at once, and an arena for each would keep what the budget counts as freed.
  mallopt(M_ARENA_MAX, threads + 1);
  if (rank == 0) return;
  // The others free a whole batch at once. If its pages went back to the system, the next would have to fault them in.
  mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);
  mallopt(M_TRIM_THRESHOLD, 32 * mebibyte);
}
// NOLINTEND(concurrency-mt-unsafe)

class Launch {
 public:
  Launch(int& argc, char**& argv) : transport_(argc, argv) {}

  /// Returns only on the rank that is to run `main`.
  void start() {
    if (transport_.rank() != 0) Session::write_no_files();
    if (transport_.size() == 1) return;
    if (!have_one_build()) leave(EXIT_FAILURE);

    // All ranks have left the gathering above at about the same time.
    Introduction own{.threads = settings().threads, .threads_are_fixed = settings().threads_are_fixed, .clock = now()};
    Transport::host().copy(own.host.data(), own.host.size() - 1);
    sched_getaffinity(0, sizeof(own.affinity), &own.affinity);
    const std::vector<Introduction> ranks = transport_.gather(own);
    const std::vector<int> threads = share_threads(ranks);
    const int own_threads = threads[static_cast<std::size_t>(transport_.rank())];
    tune_allocator(transport_.rank(), own_threads);
    if (transport_.rank() != 0) serve(own_threads);

    std::vector<Coordinator::Peer> peers;
    std::vector<Rank> described;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      const bool shares_clock = ranks[rank].host == own.host;
      peers.push_back({threads[rank], shares_clock ? Nanoseconds() : own.clock - ranks[rank].clock});
      described.push_back({ranks[rank].host.data(), threads[rank]});
    }
    Session::get().note_ranks(std::move(described));
    the_cluster = &coordinator_.emplace(transport_, std::move(peers));
    // The child of a fork has no thread that polls, and no place in the job.
    pthread_atfork(nullptr, nullptr, [] { the_cluster = nullptr; });
  }

  /// When `exit` starts. A statement that another thread runs may yet be stopped and joined by a global's destructor.
  void end_if_idle() noexcept {
    if (getpid() == process_ && (!coordinator_ || coordinator_->try_to_close())) end();
  }

  void end() noexcept {
    if (getpid() != process_ || has_ended_.exchange(true)) return;
    if (is_serving_) transport_.abort("a remote filter has called exit() on rank " + std::to_string(transport_.rank()));
    the_cluster = nullptr;
    if (coordinator_) coordinator_->dismiss();
    transport_.finalise();
  }

 private:
  bool have_one_build() {
    const std::vector<std::size_t> builds = transport_.gather(identify_build());
    const auto other = std::ranges::find_if(builds, [&](std::size_t build) { return build != builds[0]; });
    if (other - builds.begin() == transport_.rank()) {
      complain("rank " + std::to_string(transport_.rank()) + " on " + Transport::host() +
               " runs another build of the program than rank 0; give all ranks the same executable and libraries");
    }
    return other == builds.end();
  }

  [[noreturn]] void serve(int threads) {
    is_serving_ = true;
    serve_instances(transport_, threads);
    is_serving_ = false;
    leave(EXIT_SUCCESS);
  }

  /// For a rank that has not run `main`. The destructors of globals may write the program's results, so they do not
  /// run.
  [[noreturn]] void leave(int status) {
    end();
    std::cout.flush();
    (void)std::fflush(nullptr);
    std::quick_exit(status);
  }

  Transport transport_;
  std::optional<Coordinator> coordinator_;
  const pid_t process_ = getpid();
  std::atomic<bool> is_serving_ = false;
  std::atomic<bool> has_ended_ = false;
};

/// It is never destroyed, since a statement may be running while the process exits.
Launch* the_launch = nullptr;

// This runs after the destructors of the program's statics.
[[gnu::destructor]] void end_launch() {
  if (the_launch != nullptr) the_launch->end();
}

}  // namespace
}  // namespace sluice::detail

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
int __wrap_main(int argc, char** argv, char** environment) {
  using sluice::detail::the_launch;
  the_launch = new sluice::detail::Launch(argc, argv);
  (void)std::atexit([] { the_launch->end_if_idle(); });
  the_launch->start();
  return __real_main(argc, argv, environment);
}
