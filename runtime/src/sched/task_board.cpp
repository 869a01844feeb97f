#include "task_board.hpp"

#include <bit>
#include <utility>
#include <vector>

#include "../support/environment.hpp"
#include "../support/invariant.hpp"
#include "../support/platform.hpp"
#include "runtime.hpp"

namespace sluice::detail {
namespace {

/// Returning through a deep recursion takes a while in which nothing is offered. A thread that parked meanwhile may be
/// woken on the owner's core, and the system takes milliseconds to move it.
constexpr Nanoseconds time_to_seek = 4 * spin_time;

struct OfferDeque;
struct Offer;

/// The offer of which this thread is running a piece.
thread_local const Offer* current_offer = nullptr;

struct Offer {
  static constexpr unsigned owner_is_parked = 1;
  static constexpr unsigned one_thief = 2;

  Offer(Forkable& pieces, OfferDeque& home) noexcept : work(pieces), deque(home) {}

  /// Whether it was made within a piece that was stolen from `ancestor`.
  bool descends_from(const Offer& ancestor) const noexcept {
    const Offer* level = this;
    while (level != nullptr && level->depth > ancestor.depth) level = level->victim;
    return level == &ancestor;
  }

  Forkable& work;
  OfferDeque& deque;
  Worker& owner = *current_worker;
  Offers& counts = own_offers();
  const Offer* const outer = current_offer;
  // The innermost offer around this one that another thread has made. A chain of all of them could be very long.
  const Offer* const victim =
      current_offer != nullptr && &current_offer->owner == &owner ? current_offer->victim : current_offer;
  const std::size_t depth = current_offer != nullptr ? current_offer->depth + 1 : 0;
  const Environment environment{current_offer != nullptr ? &current_offer->environment : nullptr};
  const SignalMask signal_mask = SignalMask::of_this_thread();

  Atomic<std::size_t> next_piece = 1;  // counted round from the owner's
  Atomic<unsigned> thieves = 0;
  ListLinks<Offer> links;
};

/// An offer lies on its owner's stack, just below the tasks and their arguments. Along a spine, the thief and then
/// the returning owner would miss each of those lines in turn.
void prefetch(const Offer& offer) noexcept {
  constexpr std::size_t lines = 16;
  for (std::size_t i = 0; i < lines; ++i) __builtin_prefetch(reinterpret_cast<const char*>(&offer) + (i * cache_line));
}

struct alignas(cache_line) OfferDeque {
  Mutex mutex;
  IntrusiveList<Offer, &Offer::links> offers;
  Atomic<unsigned> version = 0;  // 0 while it is empty; otherwise it changes with each new offer
  unsigned posts = 0;
};

class TaskBoard final : public Job, public std::enable_shared_from_this<TaskBoard> {
 public:
  // Blocked threads keep their deques, so there are some to spare. Beyond that, threads share them.
  explicit TaskBoard(Pool& pool) : pool_(pool), deques_(2 * static_cast<std::size_t>(settings().parallelism())) {}

  void run(Forkable& work) {
    Offer offer(work, deques_[own_number() % deques_.size()]);
    post(offer);
    run_piece(offer, 0);
    while (const std::optional<std::size_t> piece = claim(offer)) run_piece(offer, *piece);
    if (work.spine && offer.outer != nullptr && offer.outer->outer != nullptr) prefetch(*offer.outer->outer);
    await_thieves(offer);
    count_waiting(work, -1);
    offer.environment.collect_flags();
  }

  /// Before the calling thread leaves the pool.
  void retract_request() {
    if (!is_requested_ || versions() != 0 || !pool_.retract(*this)) return;
    is_requested_.exchange(false);
    fence();
    recruit();
  }

  void serve(Worker& worker) override {
    is_requested_.exchange(false);
    fence();
    const auto may_go_on = [&] { return !pool_.must_yield_when_idle() || worker.is_lent(); };
    do {
      Offer* offer = look_for_work();
      if (offer == nullptr) return;
      // Changing the mask takes a system call, so it stays for as long as one offer follows straight on another.
      const SignalMask callers = offer->signal_mask;
      BorrowedSignalMask mask(callers);
      mask.take();
      const auto is_alike = [&](const Offer& other) {
        return &other.owner == &offer->owner && other.signal_mask == callers;
      };
      while (offer != nullptr) {
        Environment::clear_flags();
        steal(*offer);
        Offer* const next = may_go_on() && waiting_offers_ == 0 ? sign_in(is_alike, /*newest_first=*/false) : nullptr;
        if (next == nullptr) mask.give_back();
        sign_out(*std::exchange(offer, next));
      }
    } while (may_go_on());
    recruit();
  }

  Urgency urgency() const noexcept override {
    if (versions() == 0) return Urgency::optional;
    if (spinning_offers_ > 0) return Urgency::spun_on;
    return waiting_offers_ > 0 ? Urgency::slept_on : Urgency::optional;
  }

 private:
  static std::size_t own_number() noexcept {
    static std::atomic<std::size_t> threads_seen = 0;
    thread_local const std::size_t number = threads_seen++;
    return number;
  }

  void count_waiting(const Forkable& work, int change) noexcept {
    if (work.may_wait()) waiting_offers_.fetch_add(change);
    if (work.may_spin()) spinning_offers_.fetch_add(change);
  }

  void post(Offer& offer) {
    count_waiting(offer.work, 1);
    std::atomic_ref(offer.counts.wanted).fetch_sub(1, std::memory_order_relaxed);
    {
      const std::lock_guard lock(offer.deque.mutex);
      offer.deque.offers.push_back(offer);
      offer.deque.version = (offer.deque.posts += 2) | 1U;
    }
    fence();
    recruit();
  }

  static std::optional<std::size_t> claim(Offer& offer) noexcept {
    const std::size_t count = offer.work.count();
    const std::size_t piece = offer.next_piece < count ? offer.next_piece.fetch_add(1) : count;
    if (piece + 1 == count) {
      std::atomic_ref(offer.counts.wanted).fetch_add(1, std::memory_order_relaxed);
      const std::lock_guard lock(offer.deque.mutex);
      offer.deque.offers.remove(offer);
      if (offer.deque.offers.empty()) offer.deque.version = 0;
    }
    return piece < count ? std::optional(piece) : std::nullopt;
  }

  static void run_piece(Offer& offer, std::size_t piece) noexcept {
    const Offer* const outer = std::exchange(current_offer, &offer);
    tally(Statistic::batches);
    piece += offer.work.spine.value_or(0);
    offer.work.run(piece < offer.work.count() ? piece : piece - offer.work.count());
    current_offer = outer;
  }

  /// Runs pieces for as long as there are any and the token is not wanted.
  void steal(Offer& offer) {
    const Environment::Scope environment(offer.environment);
    std::optional<std::size_t> piece = claim(offer);
    recruit();
    for (; piece; piece = pool_.must_yield_when_idle() ? std::nullopt : claim(offer)) run_piece(offer, *piece);
  }

  void sign_out(Offer& offer) noexcept {
    Worker& owner = offer.owner;  // the offer may be gone after the next line
    if (offer.thieves.fetch_sub(Offer::one_thief) == Offer::one_thief + Offer::owner_is_parked) pool_.unpark(owner);
  }

  void await_thieves(Offer& offer) {
    const auto is_done = [&] { return offer.thieves == 0; };
    const auto is_descendant = [&](const Offer& other) {
      return other.descends_from(offer) && !other.work.may_wait() && other.signal_mask == offer.signal_mask;
    };
    for (Time deadline = never; !is_done();) {
      const std::uint64_t seen = versions();
      if (Offer* const other = seen != 0 && !pool_.must_yield_within_step() && has_stack_room()
                                   ? sign_in(is_descendant, /*newest_first=*/false)
                                   : nullptr) {
        steal(*other);
        sign_out(*other);
        deadline = never;
        continue;
      }
      if (deadline == never) deadline = now() + (pool_.must_yield_when_idle() ? spin_time : time_to_seek);
      if (spin_until(deadline, [&] { return is_done() || versions() != seen; }) && now() < deadline) continue;
      if (offer.thieves.fetch_add(Offer::owner_is_parked) != 0) pool_.park(offer.owner);
      return;
    }
  }

  /// Is 0 if nothing is offered, and otherwise changes with each new offer.
  std::uint64_t versions() const noexcept {
    std::uint64_t sum = 0;
    for (const OfferDeque& deque : deques_) sum += deque.version;
    return sum;
  }

  /// Becomes a thief of an offer that has pieces left, if it finds one that it wants.
  template <class Predicate>
  Offer* sign_in(const Predicate& is_wanted, bool newest_first) {
    constexpr int farthest = 16;
    for (std::size_t i = 1; i <= deques_.size(); ++i) {
      OfferDeque& deque = deques_[(own_number() + i) % deques_.size()];
      if (deque.version == 0) continue;
      const std::lock_guard lock(deque.mutex);
      Offer* offer = newest_first ? deque.offers.back() : deque.offers.front();
      for (int distance = 0; offer != nullptr && (newest_first || distance < farthest); ++distance) {
        if (offer->next_piece < offer->work.count() && is_wanted(*offer)) {
          offer->thieves.fetch_add(Offer::one_thief);
          if (offer->work.spine && offer->links.next != nullptr) prefetch(*offer->links.next);
          return offer;
        }
        offer = newest_first ? offer->links.previous : offer->links.next;
      }
    }
    return nullptr;
  }

  /// A thread that is held up is most likely waiting for a task of its newest offer. Taking older ones first would
  /// start a thread for each leaf of a recursion before any could finish.
  Offer* sign_in_anywhere() {
    const auto may_be_awaited = [is_rescue = pool_.must_yield_within_step()](const Offer& offer) {
      return (offer.work.may_wait() && offer.owner.is_lent()) || (offer.work.may_spin() && is_rescue);
    };
    Offer* const awaited = waiting_offers_ > 0 ? sign_in(may_be_awaited, /*newest_first=*/true) : nullptr;
    return awaited != nullptr ? awaited : sign_in([](const Offer& /*offer*/) { return true; }, /*newest_first=*/false);
  }

  /// A seeker stops counting before its last look, and an owner posts before it reads the count. So one sees the other.
  Offer* look_for_work() {
    Offer* offer = sign_in_anywhere();
    if (offer != nullptr) return offer;
    seekers_.fetch_add(1);
    for (const Time deadline = now() + time_to_seek;
         offer == nullptr && now() < deadline && !pool_.must_yield_when_idle();) {
      if (spin_until(deadline, [&] { return versions() != 0; })) offer = sign_in_anywhere();
    }
    seekers_.fetch_sub(1);
    fence();
    return offer != nullptr ? offer : sign_in_anywhere();
  }

  void recruit() {
    if (!is_requested_ && seekers_ == 0 && versions() != 0 && !is_requested_.exchange(true))
      pool_.request(shared_from_this());
  }

  Pool& pool_;
  std::vector<OfferDeque> deques_;
  Atomic<int> waiting_offers_ = 0;
  Atomic<int> spinning_offers_ = 0;
  Atomic<bool> is_requested_ = false;
  alignas(cache_line) Atomic<int> seekers_ = 0;
};

}  // namespace

std::shared_ptr<Job> make_task_board(Pool& pool) { return std::make_shared<TaskBoard>(pool); }

void fork_and_join(Forkable& work) {
  SLUICE_ASSERT(work.count() > 1);
  Runtime& runtime = Runtime::get();
  auto& board = static_cast<TaskBoard&>(*runtime.task_board);
  if (current_worker != nullptr) return board.run(work);
  const Pool::Membership membership(runtime.pool);
  runtime.require_monitor();
  board.run(work);
  board.retract_request();
}

// A thread that offers a few groups runs further small ones by itself. Thieves take the oldest tasks, which in a
// recursion are the largest, so offering more would only cost time. What it keeps must be a small share for each core.
Offers& own_offers() noexcept {
  thread_local Offers offers{0, nullptr};
  if (offers.cancellations == nullptr)
    offers = {3 + static_cast<int>(std::bit_width(static_cast<unsigned>(settings().parallelism() - 1))),
              &cancellation_count()};
  return offers;
}

}  // namespace sluice::detail
