#include "proxy.hpp"

#include <algorithm>
#include <clocale>
#include <filesystem>
#include <stop_token>

#include "../graph/graph.hpp"
#include "failures.hpp"

namespace sluice::detail {

/// The state of one proxy.
class SpreadCall::Link {
  using Kind = Header::Kind;

 public:
  Link(Destination& destination, Instance& instance)
      : destination_(destination),
        call_(*destination.call),
        transport_(call_.coordinator_.transport()),
        instance_(instance),
        number_(call_.coordinator_.open_link(destination.rank, mailbox_)) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  /// The statement must not end before the instance's locals are destroyed.
  ~Link() {
    if (is_open_ && !is_over_) {
      send_command({.kind = Kind::skip});
      await_done({});
    }
    if (is_open_) send({.kind = Kind::close});
    call_.coordinator_.close_link(destination_.rank, number_);
  }

  /// Returns whether the instance has reached its work block.
  bool run_prologue() {
    {
      const std::lock_guard lock(destination_.opening);
      Opening opening{.filter = call_.call_.remote,
                      .traits = call_.call_.traits,
                      .replica_index = replica_index(),
                      .replica_count = replica_count(),
                      .has_arguments = !destination_.has_arguments};
      std::fegetenv(&opening.floating_point);
      packet_.write(opening);
      packet_.write(std::string(std::setlocale(LC_ALL, nullptr)));  // NOLINT(concurrency-mt-unsafe): it only reads
      std::error_code ignored;
      packet_.write(std::filesystem::current_path(ignored));
      if (opening.has_arguments) call_.filter_.write_arguments(call_.call_, packet_);
      send_command({.kind = Kind::open, .call = call_.number_});
      is_open_ = destination_.has_arguments = true;
    }
    await_done({});
    throw_failure();
    return !is_over_;
  }

  void run_batch() {
    Batch& batch = instance_.batch;
    const ElementType& type = *call_.filter_.input.type;
    std::exception_ptr unsent;  // what the serialiser threw for the first element that is missing
    const std::size_t count = write_elements(unsent);
    Header done;
    if (count > 0) {
      const std::size_t bytes = packet_.size();
      send_command({.kind = Kind::batch, .elements = count});
      done = await_done(action_time_ * count);
      SLUICE_ASSERT(!is_over_);  // a body that leaves an action waits to hear whether its epilogue runs
      choose_next_batch(done, bytes / count);
    }
    if (unsent && !done.is_interrupted) {
      failure_ = unsent;
      done.is_interrupted = true;
    }
    const std::size_t begun = done.actions + (done.is_interrupted ? 1 : 0);
    if (type.discard != nullptr) type.discard(batch.next, begun);
    batch.next += begun * type.size;
    batch.interrupted = done.is_interrupted;
    batch.returned = done.has_returned;
    throw_failure();
  }

  void run_epilogue() {
    send_command({.kind = Kind::finish});
    await_done({});
    throw_failure();
  }

 private:
  void throw_failure() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  /// A link holds a batch, and results on their way, on both of its ranks.
  std::size_t share() const noexcept { return std::min(call_.statement_.budget.remote_share() / 4, 4 * mebibyte); }

  /// Short batches at first, so that a brief statement does not wait long for the last one.
  Nanoseconds aim() const noexcept {
    const Nanoseconds usual = std::clamp(call_.statement_.graph.age() / 4, remote_batch_time / 4, remote_batch_time);
    return call_.statement_.goal != nullptr ? std::min(usual, call_.statement_.goal->grain()) : usual;
  }

  void send(Header header, Packet* packet = nullptr) noexcept {
    header.link = number_;
    transport_.send(destination_.rank, header, packet);
  }

  void send_command(Header header) noexcept {
    header.share = share();
    // A batch that takes as long as it should sends all its pushes with `done`.
    header.patience = header.kind == Kind::batch ? 2 * aim() : aim() / 4;
    work_ = {.work = {.batches = header.kind == Kind::batch ? 1U : 0U}, .sent_bytes = packet_.size()};
    send(header, &packet_);
  }

  /// As many of the batch as the link's share of the budget allows, but at least one. Returns how many.
  std::size_t write_elements(std::exception_ptr& failure) noexcept {
    const Codec& codec = call_.filter_.input;
    const Batch& batch = instance_.batch;
    const std::size_t size = codec.type->size;
    const std::size_t available = static_cast<std::size_t>(batch.end - batch.next) / size;
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < available && (count == 0 || bytes < share()); bytes = packet_.size()) {
      const std::size_t more = codec.is_bytes ? std::clamp<std::size_t>(share() / size, 1, available) : 1;
      try {
        codec.is_bytes ? packet_.write_bytes(batch.next, more * size)
                       : codec.write(packet_, batch.next + (count * size));
      } catch (...) {
        failure = std::current_exception();
        packet_.truncate(bytes);
        break;
      }
      count += more;
      if (codec.is_bytes) break;
    }
    return count;
  }

  void choose_next_batch(const Header& done, std::size_t bytes_each) noexcept {
    if (done.actions == 0) return;
    actions_ += done.actions;
    const Nanoseconds latest = std::max(done.busy / done.actions, Nanoseconds(1));
    action_time_ = actions_ == done.actions ? latest : std::max(latest, (action_time_ + latest) / 2);
    // The first few actions say little of the others.
    const std::size_t most = std::min({8 * actions_, share() / std::max<std::size_t>(bytes_each, 1), largest_batch});
    instance_.node->batch_size = std::max<std::size_t>(std::min<std::size_t>(aim() / action_time_, most), 1);
  }

  /// Pushes what the instance does, until its command is over. Keeps the exception, if there is one. `expected` is
  /// about how long the work takes.
  Header await_done(Nanoseconds expected) noexcept {
    const auto interrupt = [this, &cancellation = *current_context->cancellation] {
      send({.kind = Kind::interrupt, .has_failure = cancellation.is_due_to_failure()});
    };
    const std::stop_callback callback(current_context->cancellation->token(), interrupt);
    // If another instance has the rank's thread meanwhile, the answer takes twice as long, and nothing waits for it.
    const bool takes_turns = destination_.instances > call_.coordinator_.peer(destination_.rank).threads;
    Time due = now() + (takes_turns && expected >= remote_batch_time / 5 ? 3 * expected : expected * 7 / 8);
    marked_ = 0;
    std::optional<std::uint32_t> stopped_in;  // the action whose push has failed here
    while (true) {
      const std::unique_ptr<Message> message = mailbox_.take(std::exchange(due, never));
      if (message == nullptr) {
        transport_.hurry();
        continue;
      }
      Header header = message->header();
      work_.received_bytes += message->size();
      if (!stopped_in) stopped_in = push_elements(*message);
      if (header.kind != Kind::done) {
        if (stopped_in) interrupt();
        send({.kind = Kind::credit});
        if (message->size() >= largest_envelope / 8) transport_.hurry();  // more are likely to follow
        continue;
      }
      if (stopped_in) {
        header.actions = *stopped_in;
        header.is_interrupted = header.has_returned = true;
      }
      std::feraiseexcept(header.raised_flags);
      book(header);
      is_over_ = header.is_over;
      return header;
    }
  }

  /// Returns the action in which that fails, if it does.
  std::optional<std::uint32_t> push_elements(Message& message) noexcept {
    const Header& header = message.header();
    std::uint32_t action = marked_;
    try {
      for (std::uint64_t i = 0; i < header.elements; ++i) {
        end_actions_before(action = message.read<std::uint32_t>());
        if (!call_.filter_.output.push(message, *instance_.outlet)) return action;
        ++work_.work.pushes;
      }
      end_actions_before(action = header.actions);
      if (header.has_failure) failure_ = read_failure(message);
    } catch (...) {
      failure_ = std::current_exception();
      return action;
    }
    return std::nullopt;
  }

  void end_actions_before(std::uint32_t action) noexcept {
    const Tracker* const tracker = instance_.batch.tracker;
    for (; marked_ < action && tracker != nullptr && tracker->marks != nullptr; ++marked_) tracker->mark();
    marked_ = action;
  }

  void book(const Header& done) noexcept {
    work_.work.busy = done.busy;
    work_.work.elements = work_.work.batches > 0 ? done.actions + (done.is_interrupted ? 1 : 0) : 0;
    const Time begin = done.begin + call_.coordinator_.peer(destination_.rank).clock_offset;
    instance_.node->gauge.note_remote(destination_.rank, done.thread, begin, work_);
  }

  Destination& destination_;
  SpreadCall& call_;
  Transport& transport_;
  Instance& instance_;
  Mailbox mailbox_;
  const std::uint32_t number_;
  bool is_open_ = false;
  bool is_over_ = false;  // the body has ended
  Packet packet_;
  std::size_t actions_ = 0;
  Nanoseconds action_time_{};

  // Of the command in hand.
  std::uint32_t marked_ = 0;
  RemoteWork work_;
  std::exception_ptr failure_;
};

SpreadCall::SpreadCall(Coordinator& coordinator, std::uint64_t number, Recipe& call, const Statement& statement)
    : coordinator_(coordinator),
      number_(number),
      call_(call),
      filter_(remote_filter_at(call.remote)),
      statement_(statement),
      spare_token_(statement.graph.pool()) {}

SpreadCall::~SpreadCall() {
  for (const auto& [rank, destination] : destinations_) {
    if (destination.has_arguments) coordinator_.transport().send(rank, {.kind = Header::Kind::forget, .call = number_});
    statement_.budget.count_remote_instances(-destination.instances);
  }
  coordinator_.end_call();
}

RemoteCall::Proxy SpreadCall::add_instance(int rank) {
  Destination& destination = destinations_[rank];
  destination.traits = (call_.traits & ~(own_thread | is_brief | uses_thread_locals)) | is_proxy;
  destination.call = this;
  destination.rank = rank;
  ++destination.instances;
  statement_.budget.count_remote_instances(1);
  return {&destination,
          [](Recipe& recipe, Instance& instance) { run_proxy(static_cast<Destination&>(recipe), instance); }};
}

Body SpreadCall::run_proxy(Destination& destination, Instance& instance) {
  Link link(destination, instance);
  if (!link.run_prologue()) co_return;
  instance.action = &link;
  instance.act = [](Instance& self) { static_cast<Link*>(self.action)->run_batch(); };
  const AwaitEndOfInput end_of_input{{}, &instance.frame};
  co_await end_of_input;
  link.run_epilogue();
}

}  // namespace sluice::detail
