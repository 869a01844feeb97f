// On a rank other than 0, each instance has a thread of its own, which obeys the commands of its proxy (protocol.hpp).
// A push writes its element straight into the next message.
#pragma once

#include <sluice/detail/remote.hpp>

#include "../nodes/cluster.hpp"
#include "../nodes/host.hpp"
#include "mailbox.hpp"
#include "permits.hpp"

namespace sluice::detail {

/// What the instances of one call share on a rank. The first of them reads it.
class SharedArguments {
 public:
  void read(const RemoteFilter& filter, Reader& in) noexcept;
  /// Waits for read(), and throws what that has met.
  RemoteArguments& get();

 private:
  std::mutex mutex_;
  std::condition_variable is_read_;
  std::unique_ptr<RemoteArguments> arguments_;
  std::exception_ptr failure_;
};

class InstanceHost final : public Host {
 public:
  /// `turns` has a permit for each thread that the rank may run.
  InstanceHost(Transport& transport, Permits& turns, std::shared_ptr<SharedArguments> arguments,
               std::unique_ptr<Message> open);
  InstanceHost(const InstanceHost&) = delete;
  InstanceHost& operator=(const InstanceHost&) = delete;
  ~InstanceHost() = default;

  /// The life of the instance, up to `close`.
  void run() noexcept;

  // For the thread that polls.
  void deliver(std::unique_ptr<Message> message);
  /// Sends the pushes that have waited too long for others, as before a long computation.
  void send_overdue(Time time) noexcept;

  bool pass_on(const void* element) override;
  bool overflow() override;
  bool refill() override;
  bool reads_on() override;
  bool reaches_epilogue() override;
  bool reaches_label() override { return !has_left_action_ || reaches_epilogue(); }

 private:
  struct Free {
    void operator()(char* memory) const noexcept { ::operator delete(memory, alignment); }
    std::align_val_t alignment;
  };
  using Memory = std::unique_ptr<char, Free>;

  static Memory allocate(const ElementType& type, std::size_t count);
  template <class Code>
  void guard(const Code& code) noexcept;
  void start_body();
  void read_batch(Message& message) noexcept;
  void begin_command(const Header& command);
  void take_turn();
  bool end_turn();
  std::uint32_t current_action() const noexcept;
  void send_pushes(Header header) noexcept;
  void report(bool is_over) noexcept;

  Transport& transport_;
  Permits& turns_;
  std::shared_ptr<SharedArguments> arguments_;
  std::unique_ptr<Message> open_;
  const std::uint32_t link_ = open_->header().link;
  const Opening opening_ = open_->read<Opening>();
  const RemoteFilter& filter_ = remote_filter_at(opening_.filter);
  Mailbox commands_;
  Permits credits_{credits_of_a_link};

  Instance instance_;
  Cancellation cancellation_;
  Tracker tracker_;
  Latch latch_;
  Memory slot_{nullptr, {}};  // for the element that is being pushed
  Header::Kind command_ = Header::Kind::open;
  bool has_left_action_ = false;  // and is yet to ask whether its epilogue runs

  // Of the command in hand.
  Memory elements_{nullptr, {}};
  std::exception_ptr thrown_;
  std::exception_ptr unread_;  // what the serialiser threw for the first element that is missing
  bool has_turn_ = false;
  Time begin_;
  Time resumed_;
  Nanoseconds busy_{};

  std::mutex mutex_;  // for these, and for `elements_` to change
  Packet packet_;
  std::uint64_t unsent_ = 0;
  std::uint32_t reported_actions_ = 0;
  std::size_t share_ = 0;
  Nanoseconds patience_{};
  Time due_ = never;
};

}  // namespace sluice::detail
