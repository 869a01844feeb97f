// The process's one pool, and the monitor thread that watches over it and all running graphs.
#pragma once

#include <sluice/sluice.hpp>

#include <atomic>
#include <memory>

#include "heartbeat.hpp"
#include "intrusive_list.hpp"
#include "pool.hpp"
#include "session.hpp"

namespace sluice::detail {

/// Something that the monitor looks at on every tick.
class Watched {
 public:
  Watched() = default;
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  virtual ~Watched() = default;

  /// Returns whether it needs another tick even if nothing else happens.
  virtual bool inspect() = 0;

  /// Notes the elements that wait now, and tells whether any of them still does.
  virtual void mark_backlog() = 0;
  virtual bool has_backlog() = 0;

 private:
  friend class Runtime;
  friend struct Layout;
  ListLinks<Watched> links_;
};

class Runtime {
 public:
  /// Starts the runtime on first use. It is never destroyed, so statements can run after `main`.
  static Runtime& get();

  /// A statement outside all filters has ended on this thread.
  static void note_outermost_end();

  void watch(Watched& watched);
  void unwatch(Watched& watched);

  /// A different seed for each graph, under chaotic tuning.
  std::uint64_t next_seed() noexcept { return seed_.fetch_add(1, std::memory_order_relaxed); }

  Session& session = Session::get();
  Heartbeat heartbeat;
  Pool pool;
  std::shared_ptr<Job> task_board;

 private:
  friend struct Layout;

  Runtime();
  static void* monitor_main(void* runtime);
  [[noreturn]] void monitor();
  void tune(Time time);

  BriefMutex mutex_;  // taken before any graph's
  IntrusiveList<Watched, &Watched::links_> watched_;
  std::atomic<std::uint64_t> seed_;
  bool is_draining_ = false;
};

/// Null until the first statement.
extern std::atomic<Runtime*> the_runtime;

/// The error for a thread that could not be started.
Error thread_error(int error_number);

}  // namespace sluice::detail
