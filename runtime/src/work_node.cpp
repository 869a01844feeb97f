#include "work_node.hpp"

#include <algorithm>
#include <utility>

#include "debugging.hpp"
#include "region.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t longest_run = 512;

/// Instances of one stage can differ, so one whose own actions take longer is fused only if the knob is firm.
constexpr Nanoseconds longest_fused_action = std::chrono::microseconds(1);

/// A writer leaves longer actions to another thread, so that it can go on as soon as there is room.
constexpr Nanoseconds light_action_time = 3 * batch_time;

}  // namespace

bool WorkNode::has_batch() const {
  const Channel& in = input();
  if (in.size() > 0) return !output().is_full();
  return !in.marks.empty() && in.marks[0] == in.released();  // a split adds a mark before its elements are in
}

bool WorkNode::can_run() const {
  if (cancelled_ || phase_ == Phase::unstarted || phase_ == Phase::ending) return true;
  if (phase_ == Phase::halted) return false;
  return has_batch() || (input().is_drained() && (input().closed || input().halt));
}

Node::Weight WorkNode::weight() const {
  if (phase_ != Phase::working || blocks || input().is_exhausted()) return Weight::heavy;
  if (!batch_size_.is_measured())
    return context().replica_count == 1 || graph.seems_brief() ? Weight::light : Weight::slow;
  if (fuses()) return Weight::cheap;
  return batch_size_.action_is_below(light_action_time) ? Weight::light : Weight::slow;
}

bool WorkNode::fuses() const {
  if (!graph.may_fuse()) return false;
  if (Dice* const chaos = graph.chaos_over(fuse_knob_))
    return batch_size_.action_is_below(light_action_time) && chaos->roll(2) == 0;
  if (fuse_knob_ == nullptr) return batch_size_.action_is_below(fused_action_time);
  return fuse_knob_->value() != 0 && (fuse_knob_->is_firm() || batch_size_.action_is_below(longest_fused_action));
}

std::size_t WorkNode::next_batch(std::size_t room, std::size_t available) const {
  if (blocks) return 1;
  const std::size_t fitting = without_small_rest(batch_size_.fitting(room), available);
  return batch_knob_ != nullptr ? std::min<std::size_t>(fitting, batch_knob_->value()) : fitting;
}

std::size_t WorkNode::appetite() const { return next_batch(output().capacity(), 0); }

void WorkNode::step(Lock& lock) {
  if (phase_ == Phase::unstarted) {
    start(lock);
  } else if (!cancelled_ && phase_ == Phase::working && has_batch()) {
    run_batches(lock);
  } else {
    follow_input();
    if (phase_ == Phase::ending) end(lock);
  }
}

void WorkNode::start(Lock& lock) {
  phase_ = Phase::working;
  if (graph.seems_brief() && region_ == nullptr) batch_size_.force(first_capacity);
  start_body(lock);
  if (instance_.act != nullptr) return graph.note_taken(input());  // tells a split that this lane is free

  // The body is over: it left in its prologue, or has run to its end on its own thread or behind a reading statement.
  takes_input_ = false;
  if (claim_.is_open) {
    end_run();
    end_batch({});
  }
  if (thrown_) {
    leave(Exit::by_exception);
  } else if (phase_ == Phase::working && !has_read_by_statement()) {
    leave(Exit::by_return);
  }
}

/// Moves on when the input has nothing but its end.
void WorkNode::follow_input() {
  if (cancelled_) {
    runs_epilogue_ = false;
    phase_ = Phase::ending;
  } else if (phase_ != Phase::working || !input().is_drained()) {
    return;
  } else if (const std::optional<Halt>& halt = input().halt) {
    phase_ = Phase::halted;
    graph.halt(output(), *halt);
  } else if (input().closed) {
    failure_ = input().failure;
    runs_epilogue_ = runs_epilogue_ && !failure_;
    phase_ = Phase::ending;
  }
}

void WorkNode::leave(Exit exit) {
  std::exception_ptr failure = std::exchange(thrown_, nullptr);
  if (holder != nullptr || cancelled_) return;  // it was told to leave
  if (region_ != nullptr) {
    phase_ = Phase::halted;
    region_->note_halt();
    graph.halt(output(), {position_, exit, std::move(failure)});
  } else {
    phase_ = Phase::ending;
    runs_epilogue_ = exit == Exit::by_break;
    failure_ = std::move(failure);
    statement.has_failed = statement.has_failed || failure_;
    graph.abandon(input());
  }
}

void WorkNode::obey(const Halt& halt) noexcept {
  runs_epilogue_ = runs_epilogue_ && runs_epilogue_after(halt, position_);
}

std::optional<Lane> WorkNode::lane() const noexcept {
  if (region_ == nullptr) return std::nullopt;
  return Lane{region_, &position_, {context().replica_index, context().replica_count}};
}

Node::Leaving WorkNode::leaving() const noexcept {
  if (region_ != nullptr) return Leaving::in_parallel;
  if (has_trait(may_leave)) return Leaving::any_time;
  return has_trait(may_be_closed) ? Leaving::when_closed : Leaving::never;
}

void WorkNode::restore() {
  if (!cancelled_) FilterNode::restore();
  if (phase_ == Phase::halted) phase_ = Phase::working;
}

void WorkNode::end(Lock& lock) {
  if (input().abandoned && region_ == nullptr) graph.discard(lock, input());
  if (instance_.frame) {
    takes_input_ = false;
    const std::coroutine_handle<> frame = std::exchange(instance_.frame, nullptr);
    const bool resumes = runs_epilogue_ && !cancelled_;
    run_unlocked(lock, [&] { resumes ? frame.resume() : frame.destroy(); });
    if (thrown_) leave(Exit::by_exception);
  }
  if (phase_ == Phase::ending && holder == nullptr) close_down(lock, failure_);
}

void WorkNode::begin_batch(Position last) {
  Channel& in = input();
  in.look();
  const Position first = in.claimed();
  claim_.marks.clear();
  claim_.marks.reserve(in.marks.size());
  const std::size_t marks = std::min(in.marks.size(), claim_.marks.capacity());
  output().marks.reserve(marks);
  // A mark that was not there a moment ago lies beyond all that is visible.
  const Span span = in.claim(std::min<std::size_t>(last - first, next_batch(output().room(), last - first)));
  // A batch of several actions is known to be short, so its pushes can wait for its end.
  if (span.count > 1) output().force_burst(largest_batch);
  for (std::size_t i = 0; i < marks && in.marks[i] <= in.claimed(); ++i) claim_.marks.push_back(in.marks[i] - first);
  claim_.is_open = true;
  claim_.span = span;
  claim_.done = claim_.marks_done = 0;
  claim_.output_start = output().written();
  instance_.batch = {span.data, span.data};
  hurried_.store(false, std::memory_order_relaxed);
}

/// Passes on the marks that were reached, and sets the instance's batch to the next run. Needs no lock.
bool WorkNode::next_run() noexcept {
  for (; claim_.marks_done < claim_.marks.size() && claim_.marks[claim_.marks_done] == claim_.done;
       ++claim_.marks_done) {
    output().marks.push(output().written());
  }
  if (claim_.done == claim_.span.count) return false;
  if (claim_.done > 0 && hurried_.load(std::memory_order_relaxed)) return false;
  std::size_t end = std::min(claim_.span.count, claim_.done + longest_run);
  if (claim_.marks_done < claim_.marks.size()) end = std::min(end, claim_.marks[claim_.marks_done]);
  if (input().followed != nowhere) end = cut_at_followed(end);
  instance_.batch.end = claim_.span.data + (end * input().type()->size);
  instance_.batch.returned = true;
  claim_.done = end;
  return true;
}

/// Makes the element that a debugger follows the first of a run, and announces it then.
std::size_t WorkNode::cut_at_followed(std::size_t end) noexcept {
  const Position index = input().followed - input().released();
  if (index < claim_.done || !takes_input_) return end;
  if (index > claim_.done) return std::min<Position>(end, index);
  input().followed = nowhere;
  if (is_conversion()) {
    output().followed = output().written();
  } else {
    sluice_element_arrives();
  }
  return end;
}

/// Corrects the count after an action has left its run.
void WorkNode::end_run() noexcept {
  claim_.done = static_cast<std::size_t>(instance_.batch.next - claim_.span.data) / input().type()->size;
}

/// While the batch size is still growing, several batches make a step, so that what came in together leaves
/// together. Elements that arrive meanwhile wait: a writer beneath this step has not been waiting for those.
void WorkNode::run_batches(Lock& lock) {
  const Position last = input().written();
  Nanoseconds time{};
  do {
    time += run_batch(lock, last);
  } while (time < batch_time / 2 && input().released() < last && phase_ == Phase::working && !cancelled_ &&
           holder == nullptr && has_batch());
}

Nanoseconds WorkNode::run_batch(Lock& lock, Position last) {
  begin_batch(last);
  const Batch& batch = instance_.batch;
  const Nanoseconds time = run_unlocked(lock, [&] {
    while (!batch.interrupted && next_run()) {
      if (takes_input_) instance_.act(instance_);
    }
    if (!takes_input_) input().destroy({claim_.span.data, claim_.done});
  });
  const bool left = batch.interrupted || thrown_;
  if (left) end_run();
  end_batch(time);
  if (left) leave(exit_of_action());
  return time;
}

Exit WorkNode::exit_of_action() const noexcept {
  if (thrown_) return Exit::by_exception;
  return instance_.batch.returned ? Exit::by_return : Exit::by_break;
}

void WorkNode::end_batch(Nanoseconds time) {
  Channel& in = input();
  claim_.is_open = false;
  if (claim_.done > 0) {
    const Position pushed = std::max(output().written(), claim_.output_start) - claim_.output_start;
    const bool is_firm = batch_knob_ != nullptr && batch_knob_->is_firm();
    batch_size_.note_batch(claim_.done, pushed, time, is_firm ? longest_batch_time : batch_time_at(graph.age()));
    gauge.count_batch(claim_.done);
    Dice* const chaos = graph.chaos_over(batch_knob_);
    if (chaos != nullptr && chaos->roll(4) == 0) batch_size_.force(chaos->size(largest_batch));
  }
  in.release(claim_.done);
  in.drop_claims();
  in.marks.pop(claim_.marks_done);
  instance_.batch.end = instance_.batch.next;
  graph.note_taken(in);
}

bool WorkNode::refill() {
  if (claim_.is_open && next_run()) return true;
  Lock lock(graph.mutex);
  if (claim_.is_open) {
    end_batch(account_for_run(claim_.started));
  } else {
    gauge.stop(graph.update_time(), output().written());  // the prologue is over
    graph.announce(output());
    graph.note_taken(input());
  }
  return await_batch(lock);
}

/// Parks the body's thread until there is a run for its loop, or the input is over.
bool WorkNode::await_batch(Lock& lock) {
  while (true) {
    if (holder != nullptr || !can_run()) {
      graph.suspend(lock, *this, Wait::input);
    } else if (cancelled_ || phase_ != Phase::working || !has_batch()) {
      follow_input();
      if (phase_ == Phase::ending) break;
    } else if (!takes_input_) {
      run_batches(lock);
    } else {
      begin_batch(input().written());
      claim_.started = prepare_to_run(lock);
      if (next_run()) return true;
      end_batch(account_for_run(claim_.started));
    }
  }
  if (!is_cancelled()) graph.arm(output());
  graph.recruit();
  graph.flush_stops(lock);
  gauge.start(graph.update_time(), output().written());
  return false;
}

bool WorkNode::reaches_epilogue() {
  Lock lock(graph.mutex);
  // However the loop was left in an action, the body waits here with its locals: in a region, another instance's
  // exit may count instead of this one.
  if (claim_.is_open) {
    end_run();
    end_batch(account_for_run(claim_.started));
    takes_input_ = false;
    leave(exit_of_action());
    await_batch(lock);
  }
  return runs_epilogue_ && !cancelled_ && !thrown_;
}

bool WorkNode::reaches_label() {
  if (!claim_.is_open) return true;  // it has not come from an action
  instance_.batch.returned = false;
  return reaches_epilogue();
}

bool refill(Instance& instance) { return static_cast<WorkNode*>(instance.node)->refill(); }

bool reaches_epilogue(Instance& instance) { return static_cast<WorkNode*>(instance.node)->reaches_epilogue(); }

bool reaches_label(Instance& instance) { return static_cast<WorkNode*>(instance.node)->reaches_label(); }

}  // namespace sluice::detail
