// The untyped boundary between generated code and the compiled runtime.
#ifndef SLUICE_DETAIL_ABI_HPP
#define SLUICE_DETAIL_ABI_HPP

#include <sluice/detail/site.hpp>
#include <sluice/sluice.hpp>

#include <coroutine>
#include <cstddef>
#include <cstdint>

// Without optimisation, inlined code would only put a debugger's breakpoint behind the `push` of its line.
#ifdef __OPTIMIZE__
#define SLUICE_INLINE [[gnu::always_inline]]
#else
#define SLUICE_INLINE
#endif

// Under -fno-exceptions the handlers become dead code. What the runtime throws then passes up to its own.
#ifdef __cpp_exceptions
#define SLUICE_TRY try
#define SLUICE_CATCH_ALL catch (...)
#else
#define SLUICE_TRY if (true)
#define SLUICE_CATCH_ALL else
#endif

namespace sluice::detail {

/// Constructs an element at `to` from the one at `from`.
using Construct = void (*)(void* to, void* from);

/// A place in a stream: the number of elements before it.
using Position = std::uint64_t;

/// What is known of the memory that an element owns.
struct Heap {
  bool is_weighed = false;    // some of it can be counted
  bool is_suspected = false;  // there may be more

  friend constexpr Heap operator|(Heap left, Heap right) noexcept {
    return {left.is_weighed || right.is_weighed, left.is_suspected || right.is_suspected};
  }
};

/// How to handle elements whose type is erased. Both functions are null if bytes can simply be copied.
struct ElementType {
  std::size_t size;
  std::size_t alignment;
  Heap heap;
  std::size_t (*weigh)(const void* element) noexcept = nullptr;  // for a heap that is weighed
  bool move_may_throw = false;
  Construct move = nullptr;
  void (*discard)(void* first, std::size_t count) noexcept = nullptr;
  /// If this is set, `discard` only frees what is large, and this destroys the rest later. See `is_reclaimed`.
  void (*reclaim)(void* first, std::size_t count) noexcept = nullptr;
  /// Goes with `reclaim`: calls take_cache_lines() on the memory that it will free, and that the next pushes will get.
  void (*take_heap_lines)(void* first, std::size_t count) noexcept = nullptr;
};

/// The writing end of a channel. There is always a free slot for the element at `written`. A push fills it, publishes
/// the new count with a release store, and calls overflow() once that reaches `limit`. Other threads set `limit` to 0
/// to get the writer's attention.
struct Outlet {
  Position written = 0;
  Position limit = 0;
  std::uintptr_t origin = 0;   // where position 0 would be if the current block began there
  std::size_t heap_bytes = 0;  // what the elements own that were pushed since the runtime last looked
  Position stale = 0;          // the slots from here up to `stale_end` hold elements that are yet to be reclaimed
  Position stale_end = 0;
  const ElementType* refused = nullptr;  // set if there is no channel, and pushes of this type are dropped
  bool is_hosted = false;                // there is none either, and pushes go to another rank
};

/// The distance that keeps two threads' data from slowing each other.
inline constexpr std::size_t cache_line = 64;

/// Takes memory that another core has read back into this one's cache, for writing, and leaves its bytes as they are.
/// A store has to wait up to 200 ns for that. The waits overlap in this loop, but not between the other stores of a
/// push, and some processors ignore a prefetch of a line that they hold for reading.
inline void take_cache_lines(void* memory, std::size_t size) noexcept {
  auto* const bytes = static_cast<volatile unsigned char*>(memory);
  const auto rewrite = [&](std::size_t offset) {
    const unsigned char byte = bytes[offset];
    bytes[offset] = byte;
  };
  for (std::size_t offset = 0; offset < size; offset += cache_line) rewrite(offset);
  if (size > 0) rewrite(size - 1);  // the memory may start in the middle of a line
}

/// What the allocator adds to a block of memory.
inline constexpr std::size_t allocation_overhead = 16;

/// An element that owns this much is never left for a later push to report.
inline constexpr std::size_t heavy_element_bytes = 32768;

/// Hands on what was pushed, and waits for room. Returns false if the writer is cancelled.
bool overflow(Outlet& outlet);

class Instance;
class Node;
struct StageRecord;

/// The low bits of the position at which a batch of a replicated stage ends.
using Mark = std::uint32_t;

/// What a loop over elements tells other threads between two actions. See sched/tracker.hpp.
struct Tracker {
  Position progress = 0;  // the address or the index of the next element
  bool must_stop = false;
  Outlet* marks = nullptr;  // if set, each action ends with a mark for the position of `output`
  const Outlet* output = nullptr;

  /// Ends an action, if `marks` is set.
  SLUICE_INLINE void mark() const noexcept {
    const Position count = marks->written;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the origin may lie outside any object
    *reinterpret_cast<Mark*>(marks->origin + static_cast<std::uintptr_t>(count * sizeof(Mark))) =
        static_cast<Mark>(output->written);
    __atomic_store_n(&marks->written, count + 1, __ATOMIC_RELEASE);
  }

  /// Returns false if the loop has to end here.
  SLUICE_INLINE bool reach(Position next) noexcept {
    __atomic_store_n(&progress, next, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return !__atomic_load_n(&must_stop, __ATOMIC_RELAXED);
  }
};

/// The elements that an action loop has yet to take.
struct Batch {
  char* next = nullptr;
  char* end = nullptr;
  bool interrupted = false;    // the loop was left in the middle of an action
  bool returned = false;       // the code behind the loop was not reached
  bool is_in_channel = false;  // and not on the stack of a chain
  Tracker* tracker = nullptr;
};

/// What the tasks on one thread know of the work that it offers to others. Both numbers are accessed atomically.
struct Offers {
  int wanted;  // how many more groups of tasks it should offer
  const long* cancellations;
};

/// A larger group of tasks is always offered.
inline constexpr std::size_t small_task_group = 8;

/// So is every group that lies deeper than this in a recursion, whose outermost groups are then a poor share of it.
inline constexpr int deepest_balanced_recursion = 48;

/// One running copy of a filter, as its body sees it.
class Instance {
 public:
  Outlet* outlet = nullptr;
  Node* node = nullptr;              // null for a task
  const void* definition = nullptr;  // set if it has lambdas that look for it
  const Offers* offers = nullptr;    // set for a task, unless a report or a trace has to see each one
  unsigned place = 0;                // of a task, in its group
  int depth = 0;                     // how many groups in a row it lies within, at that place or as a plain call
  StageRecord* observed = nullptr;   // set if a report or a trace is wanted
  Batch batch;

  // The teleport that it last sent to, and its own channel into that.
  const TeleportState* teleport = nullptr;
  Outlet* teleport_outlet = nullptr;

  // Set when the prologue reaches the work block.
  void (*act)(Instance&) = nullptr;
  void* action = nullptr;
  std::coroutine_handle<> frame;
};

/// For a filter on its own thread: waits for the next batch. Returns false if there is none.
bool refill(Instance& instance);

/// For a filter on its own thread, behind its work block: whether there is another batch for that block after all. In a
/// replicated stage, another filter's exit may have cut an action short, and the epilogues before this one still push.
bool reads_on(Instance& instance);

/// If not: whether it goes on to the epilogue.
bool reaches_epilogue(Instance& instance);

/// The same at a label in the epilogue. A `goto` that comes there from an action counts as `break`.
bool reaches_label(Instance& instance);

/// Stores the exception in flight as the failure of the filter that this thread is running.
void record_failure() noexcept;

/// The instance of a filter in whose body, or in a statement of whose body, this thread is.
Instance& enclosing_instance(const void* definition);

void* allocate_frame(std::size_t size);
void free_frame(void* frame, std::size_t size) noexcept;

/// What is certain about a filter's definition. It travels with each call, which may be virtual.
enum Trait : unsigned {  // NOLINT(performance-enum-size): part of the boundary, so with room to grow
  has_work_block = 1U << 0U,
  own_thread = 1U << 1U,       // pinned, or with locals that a coroutine cannot hold
  switchable = 1U << 2U,       // nothing outlives an action, so alternatives may take turns
  sends_anywhere = 1U << 3U,   // uses teleports other than its arguments
  hides_filters = 1U << 4U,    // calls filters or functions that were not seen, which may do that
  names_teleports = 1U << 5U,  // uses members or globals, and says which when it starts
  is_chain = 1U << 6U,         // several filters, inlined into one
  is_sought = 1U << 7U,        // it has lambdas that look for its instance
  has_state = 1U << 8U,        // an action depends on earlier ones, whatever the arguments are
  keeps_order = 1U << 9U,      // it has no work block, but its input goes through a pipeline of filters that have
  may_leave = 1U << 10U,       // by `break` or `return`, before its input ends
  may_be_closed = 1U << 11U,   // it leaves only if another thread closes what it writes to
  uses_thread_locals = 1U << 12U,
  may_block = 1U << 13U,        // it may sleep until another thread acts, perhaps in code that was not seen
  may_spin = 1U << 14U,         // it may poll until another thread acts
  is_seen_to_wait = 1U << 15U,  // for another thread, for input or output, or for the clock
  is_brief = 1U << 16U,         // an action is a few instructions, with no loop and no call of unknown length
  is_anonymous = 1U << 17U,     // nothing could tell which instance has run an action
  sends_from_lambda = 1U << 18U,
  has_plain_body = 1U << 19U,  // a coroutine that only pushes: it holds no statement, no send and no lambda that pushes
  pushes_once = 1U << 20U,     // as the last thing in each action, and nowhere else
  regroups = 1U << 21U,  // it is `reduce`, which a suffix lets run as a parallel loop, and otherwise does not replicate
  pushes_unasked = 1U << 22U,  // when no element has come, so what it pushes has no place in the order of its input
  never_pushes = 1U << 23U,    // it is a sink, though its output may have the type of the routed branches beside it
  is_remote = 1U << 24U,
  is_proxy = 1U << 25U,  // it stands in for an instance on another rank
};

inline constexpr unsigned waiting_traits = may_block | may_spin | is_seen_to_wait;

/// These may depend on a template's arguments, so that a call knows them better than the definition does.
inline constexpr unsigned pace_traits = waiting_traits | is_brief | is_anonymous;

struct Recipe;

/// Runs a filter's body, up to its work block if it has one.
using Start = void (*)(Recipe& recipe, Instance& instance);

/// The conversions that let an override stand in for a filter with other stream types.
struct Adapter {
  Start convert_input;  // null if there is nothing to convert
  Start convert_output;
  const ElementType* input;  // the types of the override
  const ElementType* output;
};

struct AdapterChain {
  const Adapter* adapter;
  const AdapterChain* inner;
};

/// The one chain that puts `adapter` around `inner`. It lives as long as the program.
const AdapterChain* chain_adapter(const Adapter& adapter, const AdapterChain* inner);

/// The untyped part of a filter call.
struct Recipe {
  unsigned traits = 0;
  unsigned remote = 0;  // the number by which all ranks know a remote filter, from 1
  const AdapterChain* adapters = nullptr;

  /// Takes on what its statement knows about this call.
  void refine(const Site* site, int stage) noexcept {
    const unsigned pace = site != nullptr && stage < site->stage_count ? site->stages[stage].pace : unknown_pace;
    if (pace != unknown_pace) traits = (traits & ~pace_traits) | pace;
  }
};

// The operand counts of `f():[+]` and `f()+`.
inline constexpr long chosen_count = 0;
inline constexpr long tuned_count = -1;

/// A graph as the statement wrote it, with explicit conversions. Stream types are null for `void`.
struct Plan {
  enum class Kind : unsigned char { call, pipeline, branches, alternatives, replicas, label, held_teleport };
  enum class Split : unsigned char { in_turn, first_come, broadcast, keyed };

  Kind kind = Kind::call;
  Split split = Split::in_turn;
  bool joins_first_come = false;
  bool is_routed = false;    // its key is the alternative that a variant holds
  bool is_confined = false;  // a label that no filter can send to unless it has the teleport as an argument
  int stage = -1;            // its place in the list of its Site
  const ElementType* input = nullptr;
  const ElementType* output = nullptr;

  Plan* first = nullptr;  // the operands; for a call, the teleports among its arguments
  Plan* last = nullptr;
  Plan* next = nullptr;

  Recipe* recipe = nullptr;
  Start start = nullptr;
  long count = 1;
  Construct construct = nullptr;  // a broadcast's copy, or a label's conversion
  void* key = nullptr;
  /// Gives the lane of each of `count` elements, and counts them in `done`.
  void (*select_lanes)(void* key, void* elements, std::size_t count, std::size_t lanes, std::uint32_t* results,
                       std::size_t& done) = nullptr;
  /// Makes `count` tuples from as many elements of each branch, and counts them in `done`.
  void (*zip)(void* tuples, char* const* branches, std::size_t count, std::size_t& done) = nullptr;
  TeleportState* teleport = nullptr;
  const ElementType* teleported = nullptr;

  void add(Plan& operand) noexcept {
    (last != nullptr ? last->next : first) = &operand;
    last = &operand;
  }
};

/// Owns the plans of one statement.
class Planner {
 public:
  explicit Planner(Site* site = nullptr) noexcept : site_(site) {}
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner();

  Plan& make(Plan::Kind kind, const ElementType* input, const ElementType* output);
  Plan& call(Recipe& recipe, Start start, const ElementType* input, const ElementType* output);
  Plan& conversion(Start convert, const ElementType* input, const ElementType* output);
  Plan& connect(Plan& producer, Plan& consumer);

  /// Plans are made in the order of the Site's list, and call() numbers its own.
  void number(Plan& plan) noexcept { plan.stage = next_stage_++; }
  void continue_at(int stage) noexcept { next_stage_ = stage; }
  int next_stage() const noexcept { return next_stage_; }
  Site* site() const noexcept { return site_; }

 private:
  struct Chunk;
  Site* site_;
  Chunk* chunks_ = nullptr;
  int next_stage_ = 0;
};

/// The value of `[[sluice::capacity(n)]]` or `:[n]`. Throws Error if it is below 1.
long checked_count(long long value, const char* what);

/// The value of `[[sluice::memory(bytes)]]`. Throws Error if it is below 1.
std::size_t checked_bytes(long long value);

/// The value of `[[sluice::latency(duration)]]`, in nanoseconds. Throws Error unless it is above 0.
long long checked_latency(double seconds);

[[noreturn]] void throw_empty_block();

struct Options {
  Site* site = nullptr;
  // These are 0 if the runtime chooses.
  long capacity = 0;
  std::size_t memory = 0;
  const void* stop_token = nullptr;  // a std::stop_token, whose header is slow to compile
  long long latency = 0;             // in nanoseconds
};

/// Runs a statement to its end. It reads and writes the streams of `parent` unless the plan's are void.
/// Returns false if the parent has to leave.
bool run_plan(const Options& options, const Plan& plan, Instance* parent);

/// After a statement with no streams: false if a failure has cancelled the filter whose body holds it.
bool goes_on(const Instance* parent) noexcept;

/// Runs a source on the calling thread, straight into the output of `parent`.
bool run_source(Recipe& recipe, Start start, Instance& parent);

/// Whether so many stages of a site may run as the chain that they were compiled into. They must run one by one if
/// the user sets their parameters.
bool may_inline(Site* site, int first, int count);

/// Whether the filter that is running is one instance of a stage that keeps its order. An early exit there has to wait
/// for its turn, whereas a chain would go on to its epilogues at once.
bool is_in_lane() noexcept;

/// Runs a chain that is a whole statement outside any filter body, on the calling thread.
void run_chain(Recipe& recipe, Start start, Site* site);

/// A count of elements. Having a type of its own, it can stay in a register while the program's code stores.
enum class Tally : std::uint64_t {};

/// Reports how many elements each filter of a chain has taken. The first one's number does not count.
void count_inlined(StageRecord& head, const Tally* taken, std::size_t count) noexcept;

/// One instance's part of a parallel loop: the indices of its current chunk.
struct LoopShare {
  Position next = 0;
  Position chunk_end = 0;
  Tracker tracker;
  Instance instance;
};

/// Call it with `next` behind the last action that has run. Returns false if the instance gets no more.
bool next_chunk(LoopShare& share) noexcept;

struct LoopPlan {
  Position length;
  unsigned traits;  // of the sink
  bool is_brief;
  /// Starts an instance, runs its chunks, and leaves it at its epilogue, with its frame in the share.
  void (*run)(const LoopPlan& plan, LoopShare& share) noexcept;
  bool is_in_body;       // of a filter, and not in a function that one calls
  Position actions = 1;  // for each index, which in a reduction is a block
  bool is_observed = false;
};

/// Whether several instances of a statement's sink may share a loop: it has no state, and the user has pinned nothing.
bool may_run_as_loop(Recipe& sink, Site* site);

/// Whether the call that is this stage of a site has state.
bool carries_state(Recipe& call, Site* site, int stage);

void run_loop(LoopPlan& plan, const Options& options);

/// Whether record_failure() has stored something.
bool has_failed() noexcept;

/// While this is 0, no filter is cancelled. Read it atomically.
const long& cancellation_count() noexcept;

/// Runs a filter that is cancelled from its start: up to its first push, or its work block.
void run_cancelled(Recipe& recipe, Start start, const ElementType& output) noexcept;

struct Task {
  Recipe* recipe;
  Start start;
};

/// Runs tasks that need no thread of their own, side by side if there are idle cores.
/// They are the stages of `site` from the first on.
void run_tasks(const Task* tasks, std::size_t count, Site* site);

/// Runs the tasks that a failure beside them has cancelled before their start, and drops their own failures.
void run_cancelled_tasks(const Task* tasks, std::size_t count) noexcept;

/// Finds the instance's own channel into a teleport. Returns null if it cannot have one, and has to call send().
Outlet* open_teleport(Instance& instance, TeleportState& teleport);

/// Moves `element` into the teleport. Returns false if the sender is cancelled.
bool send(TeleportState& teleport, void* element);

/// Tells the scheduler the teleports that a filter with the trait `names_teleports` uses.
void declare_teleports(Instance& instance, TeleportState* const* teleports, std::size_t count);

}  // namespace sluice::detail

#endif
