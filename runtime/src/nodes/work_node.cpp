#include "work_node.hpp"

#include <algorithm>
#include <utility>

#include "../channel/debugging.hpp"
#include "host.hpp"
#include "region.hpp"

namespace sluice::detail {
namespace {

/// Instances of one stage can differ, so one whose own actions take longer is fused only if the knob is firm.
constexpr Nanoseconds longest_fused_action = std::chrono::microseconds(1);

/// Waking another thread and waiting for it takes longer than this.
constexpr Nanoseconds quick_action_time = std::chrono::microseconds(5);

}  // namespace

bool WorkNode::has_batch() const {
  return input().has_announced() && (input().size() > 0 ? is_dropper || !output().is_full() : input().has_marks());
}

bool WorkNode::can_run() const {
  if (cancelled_ || phase_ == Phase::unstarted || phase_ == Phase::ending) return true;
  if (phase_ == Phase::halted) return false;
  return is_rung_ || has_batch() || (input().is_drained() && (input().closed || input().halt));
}

Node::Cost WorkNode::cost() const {
  if (phase_ != Phase::working || blocks || input().is_exhausted()) return Cost::unbounded;
  if (!batch_size_.is_measured()) return Cost::unmeasured;
  if (fuses()) return Cost::trivial;
  return batch_size_.action_is_below(quick_action_time) ? Cost::quick : Cost::finite;
}

bool WorkNode::fuses() const {
  if (!graph.may_fuse()) return false;
  if (RandomSource* const random = chaos_over(fuse_knob_))
    return batch_size_.action_is_below(batch_time) && random->below(2) == 0;
  if (fuse_knob_ == nullptr) return batch_size_.action_is_below(fused_action_time);
  return fuse_knob_->value() != 0 && (fuse_knob_->is_firm() || batch_size_.action_is_below(longest_fused_action));
}

std::size_t WorkNode::next_batch(std::size_t room, std::size_t available) const {
  if (has_trait(is_proxy)) return without_small_rest(batch_size, available);  // which it has set itself
  if (blocks) return 1;
  const std::size_t fitting = without_small_rest(batch_size_.fitting(room), available);
  return batch_knob_ != nullptr ? std::min<std::size_t>(fitting, batch_knob_->value()) : fitting;
}

void WorkNode::step(Lock& lock) {
  const auto is_at_work = [&] { return !cancelled_ && phase_ == Phase::working && has_batch(); };
  if (is_rung_ && !cancelled_ && phase_ == Phase::working && holder == nullptr) return answer_bell(lock);
  if (is_at_work()) return run_batches(lock);
  if (!can_run()) return;
  lock.upgrade();
  if (phase_ == Phase::unstarted) return start(lock);
  if (holder != nullptr || is_at_work()) return;
  follow_input();
  if (phase_ == Phase::ending) end(lock);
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

void WorkNode::ring() {
  is_rung_ = true;
  graph.wake(*this);
}

void WorkNode::on_room(Channel& channel) {
  if (is_dropper && channel.size() == 0) is_rung_ = true;
  FilterNode::on_room(channel);
}

void WorkNode::answer_bell(Lock& lock) {
  is_rung_.exchange(false);
  bool goes_on = true;
  run_part(lock, [&] { goes_on = bell.answer == nullptr || bell.answer(bell.context); });
  if (goes_on && !thrown_) return;
  lock.upgrade();
  leave(thrown_ ? Exit::by_exception : Exit::by_break);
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
    Graph::halt(output(), *halt);
  } else if (input().closed) {
    failure_ = input().failure;
    runs_epilogue_ = runs_epilogue_ && !failure_;
    phase_ = Phase::ending;
  }
}

void WorkNode::leave(Exit exit) {
  SLUICE_ASSERT(holds_whole_lock());
  std::exception_ptr failure = std::exchange(thrown_, nullptr);
  if (holder != nullptr || cancelled_) return;  // it was told to leave
  if (region_ != nullptr) {
    phase_ = Phase::halted;
    region_->note_halt();
    Graph::halt(output(), {position_, exit, std::move(failure)});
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
  if (region_ == nullptr) return FilterNode::lane();
  return Lane{region_, &position_, {context().replica_index, context().replica_count}};
}

Node::Leaving WorkNode::leaving() const noexcept {
  if (region_ != nullptr && !region_->has_one_lane_at_a_time()) return Leaving::in_parallel;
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
    run_part(lock, [&] { resumes ? frame.resume() : frame.destroy(); });
    if (thrown_) leave(Exit::by_exception);
  }
  if (phase_ == Phase::ending && holder == nullptr) close_down(lock, failure_);
}

void WorkNode::begin_batch(Position last) {
  const std::size_t available = last - std::min(last, input().released());
  claim_ = {.is_open = true,
            .most = std::min(available, next_batch(is_dropper ? available : output().room(), available)),
            .output_start = output().total(),
            .started = {},
            .birth = never,
            .run = {}};
  // A batch of several actions is known to be short, so its pushes can wait for its end.
  if (claim_.most > 1) for_each_output([](Channel& channel) { channel.burst().force(largest_batch); });
  std::atomic_ref(tracker_.must_stop).store(false, std::memory_order_relaxed);
}

/// Passes on the marks that were reached, and sets the instance's batch to the next run, if there is to be one.
bool WorkNode::begin_run() {
  Channel& in = input();
  in.look();
  while (in.take_mark()) output().push_mark();
  const bool is_hurried = claim_.done > 0 && std::atomic_ref(tracker_.must_stop).load(std::memory_order_relaxed);
  if (is_hurried || holder != nullptr || cancelled_) return false;
  Span run = in.front(claim_.most - claim_.done);
  if (run.count == 0) return false;
  if (in.followed != nowhere) run.count = cut_at_followed(run.count);
  const std::size_t singles = count_single_batches(run.count);
  run.count = singles > 1 ? singles : std::min(run.count, in.before_mark());
  claim_.run = run;
  claim_.marks_each = singles > 1;
  birth = in.birth(run.count);
  claim_.birth = std::min(claim_.birth, birth);
  for_each_output([&](Channel& channel) {
    channel.suspect((in.weight() * run.count).most());
    if (!stamps_itself) channel.stamp(birth);
  });

  // A sink's loop leaves its marks to end_run(), since they are all the same.
  const bool loop_marks = claim_.marks_each && output().type() != nullptr && !has_trait(never_pushes) && takes_input_;
  tracker_.progress = reinterpret_cast<std::uintptr_t>(run.data);
  tracker_.marks = loop_marks ? output().marks : nullptr;
  tracker_.output = &output();
  instance_.batch = {.next = run.data,
                     .end = run.data + (run.count * in.type()->size),
                     .returned = true,
                     .is_in_channel = true,
                     .tracker = loop_marks || !has_trait(is_brief) || statement.is_stoppable ? &tracker_ : nullptr};
  return true;
}

/// How many of the next elements each have a mark behind them, as under `:[n]` and keys.
std::size_t WorkNode::count_single_batches(std::size_t most) {
  if (most < 2 || output().marks == nullptr || input().before_mark() != 1) return 0;
  const std::span<const Mark> marks = input().marks->peek(std::min(most, output().marks->reserve().size()));
  std::size_t count = 0;
  while (count < marks.size() && marks[count] == static_cast<Mark>(marks[0] + count)) ++count;
  return count;
}

/// Makes the element that a debugger follows the first of a run, and tells the debugger then.
std::size_t WorkNode::cut_at_followed(std::size_t count) noexcept {
  const Position offset = input().followed - input().released();
  if (!takes_input_) return count;
  if (offset > 0) return std::min<Position>(count, offset);
  input().followed = nowhere;
  if (is_conversion()) {
    output().followed = output().total();
  } else {
    sluice_element_arrives();
  }
  return count;
}

/// Releases the elements that the loop has destroyed. An action that was left early gets no mark.
void WorkNode::end_run() {
  const Span run = std::exchange(claim_.run, {});
  if (run.count == 0) return;
  Batch& batch = instance_.batch;
  const std::size_t count = static_cast<std::size_t>(batch.next - run.data) / input().type()->size;
  batch.end = batch.next;
  claim_.done += count;
  input().release(count);
  if (!claim_.marks_each) return;
  const std::size_t completed = count - (batch.interrupted ? 1 : 0);
  if (tracker_.marks == nullptr) {
    std::ranges::fill(output().marks->reserve().first(completed), static_cast<Mark>(output().total()));
    output().marks->publish(completed);
  }
  input().marks->release(completed);
}

std::optional<Position> WorkNode::cut_batch() noexcept {
  const Span run = claim_.run;
  if (run.count == 0 || claim_.marks_each || has_trait(is_proxy)) return std::nullopt;
  if (run.count == 1) return input().released() + 1;
  const std::optional<Position> address = has_trait(is_brief) ? std::nullopt : stop_and_find(tracker_);
  if (!address) return std::nullopt;
  const std::size_t begun = ((*address - reinterpret_cast<std::uintptr_t>(run.data)) / input().type()->size) + 1;
  return input().released() + std::min(begun, run.count);
}

/// While the batch size is still growing, several batches make a step, so that what came in together leaves
/// together. Elements that arrive meanwhile wait: a writer beneath this step has not been waiting for those.
void WorkNode::run_batches(Lock& lock) {
  const Position last = input().total();
  Nanoseconds time{};
  do {
    time += run_batch(lock, last);
  } while (time < batch_time / 2 && claim_.done > 0 && input().released() < last && phase_ == Phase::working &&
           !cancelled_ && holder == nullptr && has_batch());
}

Nanoseconds WorkNode::run_batch(Lock& lock, Position last) {
  begin_batch(last);
  const Time started = prepare_to_run(lock);
  Batch& batch = instance_.batch;
  bool has_left = false;
  while (!has_left && begin_run()) {
    run_unlocked(lock, [&] {
      if (takes_input_) return instance_.act(instance_);
      input().discard(claim_.run);
      batch.next = batch.end;
    });
    has_left = batch.interrupted || thrown_;
    if (has_left) lock.upgrade();
    end_run();
  }
  const Nanoseconds time = account_for_run(started);
  end_batch(time);
  if (has_left) leave(exit_of_action());
  return time;
}

Exit WorkNode::exit_of_action() const noexcept {
  if (thrown_) return Exit::by_exception;
  return instance_.batch.returned ? Exit::by_return : Exit::by_break;
}

void WorkNode::end_batch(Nanoseconds time) {
  claim_.is_open = false;
  if (claim_.done > 0) {
    const Position pushed = std::max(output().total(), claim_.output_start) - claim_.output_start;
    const bool is_firm = batch_knob_ != nullptr && batch_knob_->is_firm();
    Nanoseconds aim = is_firm ? longest_batch_time : batch_time_at(graph.age());
    if (LatencyGoal* const goal = statement.goal) {
      aim = std::min(aim, goal->grain());
      const bool is_sink = output().type() == nullptr || has_trait(never_pushes);
      if (is_sink && takes_input_) goal->note(recent_time - claim_.birth, claim_.done, recent_time);
    }
    batch_size_.note_batch(claim_.done, pushed, time, aim);
    gauge.count_batch(claim_.done);
    tally(Statistic::batches);
    RandomSource* const random = chaos_over(batch_knob_);
    if (random != nullptr && random->below(4) == 0) batch_size_.force(random->size(largest_batch));
    // What a split deals to a lane has to suit the lane's slowest filter.
    const Node* const next = output().consumer;
    const std::size_t own = next_batch(output().capacity(), 0);
    const bool is_in_same_lane =
        branch != nullptr && next != nullptr && next->branch == branch && !next->is_router() && !has_trait(is_proxy);
    batch_size.refresh(is_in_same_lane ? std::min(own, std::max<std::size_t>(1, next->batch_size * claim_.done /
                                                                                    std::max<Position>(pushed, 1)))
                                       : own);
  }
  graph.note_taken(input());
}

bool WorkNode::refill() {
  Lock lock(graph.stripes, *stripe, Lock::own_stripe);
  if (claim_.is_open) {
    end_run();
    if (begin_run()) return true;
    end_batch(account_for_run(claim_.started));
  } else {
    gauge.stop(update_time(), output().total());  // the prologue is over
    for_each_output(Graph::announce);
    graph.note_taken(input());
  }
  return await_batch(lock);
}

/// Parks the body's thread until there is a run for its loop, or the input is over.
bool WorkNode::await_batch(Lock& lock) {
  const auto must_wait = [&] { return holder != nullptr || !can_run(); };
  while (true) {
    if (must_wait()) {
      graph.suspend(lock, *this, Wait::input, must_wait);
    } else if (cancelled_ || phase_ != Phase::working || !has_batch()) {
      lock.upgrade();
      if (holder == nullptr) follow_input();
      if (holder == nullptr && phase_ == Phase::ending) break;
    } else {
      begin_batch(input().total());
      claim_.started = prepare_to_run(lock);
      graph.flush_stops(lock);
      if (begin_run()) return true;
      end_batch(account_for_run(claim_.started));
    }
  }
  if (!is_cancelled()) graph.arm(output());
  graph.recruit();
  graph.flush_stops(lock);
  gauge.start(update_time(), output().total());
  return false;
}

/// However the loop was left in an action, the body waits here with its locals: in a region, another instance's exit
/// may count instead of this one.
bool WorkNode::reads_on() {
  if (thrown_) make_failure_portable();
  Lock lock(graph.stripes, *stripe, Lock::whole);
  if (!claim_.is_open) return false;
  end_run();
  end_batch(account_for_run(claim_.started));
  leave(exit_of_action());
  has_left_action_ = !await_batch(lock);
  return !has_left_action_;
}

bool WorkNode::reaches_epilogue() {
  const Lock lock(graph.stripes, *stripe, Lock::own_stripe);
  has_left_action_ = false;
  return runs_epilogue_ && !cancelled_ && !thrown_;
}

bool WorkNode::reaches_label() { return !has_left_action_ || reaches_epilogue(); }

bool refill(Instance& instance) {
  return instance.node != nullptr ? static_cast<WorkNode*>(instance.node)->refill() : Host::of(instance).refill();
}

bool reads_on(Instance& instance) {
  return instance.node != nullptr ? static_cast<WorkNode*>(instance.node)->reads_on() : Host::of(instance).reads_on();
}

bool reaches_epilogue(Instance& instance) {
  return instance.node != nullptr ? static_cast<WorkNode*>(instance.node)->reaches_epilogue()
                                  : Host::of(instance).reaches_epilogue();
}

bool reaches_label(Instance& instance) {
  return instance.node != nullptr ? static_cast<WorkNode*>(instance.node)->reaches_label()
                                  : Host::of(instance).reaches_label();
}

}  // namespace sluice::detail
