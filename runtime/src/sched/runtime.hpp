// The process's one pool, and the monitor thread that watches over it and all running graphs.
#pragma once

#include <sluice/sluice.hpp>

#include <atomic>
#include <memory>

#include <sluice/tuning/random_source.hpp>
#include "../support/intrusive_list.hpp"
#include "../telemetry/session.hpp"
#include "heartbeat.hpp"
#include "pool.hpp"
#include "saturation.hpp"

namespace sluice::detail {

/// Something that the monitor looks at on every tick.
class Watched {
 public:
  Watched() = default;
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  virtual ~Watched() = default;

  /// Returns whether it needs another tick even if nothing else happens.
  virtual bool inspect(Time time) = 0;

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

  /// Starts the monitor unless it runs. The caller is a member of the pool, which keeps it from ending.
  void require_monitor();

  /// For the monitor: whether the process has lately kept all its cores busy.
  bool is_saturated() const noexcept { return saturation_.is_reached(); }

  void watch(Watched& watched);
  void unwatch(Watched& watched);

  Session& session = Session::get();
  Heartbeat heartbeat;
  Pool pool;
  std::shared_ptr<Job> task_board;

 private:
  friend struct Layout;

  Runtime();
  static void* monitor_main(void* runtime);
  void monitor();
  void tune(Time time);

  Mutex mutex_;  // taken before any graph's
  IntrusiveList<Watched, &Watched::links_> watched_;
  Saturation saturation_;
  bool is_draining_ = false;
};

/// Null until the first statement.
extern std::atomic<Runtime*> the_runtime;

/// The calling thread's source of random decisions under SLUICE_TUNE=chaos, otherwise null.
RandomSource* chaos() noexcept;
/// The same for a decision that a knob makes, unless that is pinned.
inline RandomSource* chaos_over(const Knob* knob) noexcept {
  return knob != nullptr && knob->is_pinned() ? nullptr : chaos();
}

/// The error for a thread that could not be started.
Error thread_error(int error_number);

}  // namespace sluice::detail
