// Rank 0's view of the job: where instances go, and which proxy a message is for.
#pragma once

#include <pthread.h>

#include "../nodes/cluster.hpp"
#include "mailbox.hpp"

namespace sluice::detail {

class Coordinator final : public Cluster {
 public:
  struct Peer {
    int threads = 1;
    Nanoseconds clock_offset{};  // from its clock to this rank's
  };

  /// Starts the thread that polls. All ranks have the remote filters that are enrolled by now.
  Coordinator(Transport& transport, std::vector<Peer> peers);

  const std::vector<int>& ranks_of_threads() const noexcept override { return ranks_of_threads_; }
  std::shared_ptr<RemoteCall> begin_call(Recipe& call, const Statement& statement) override;

  Transport& transport() const noexcept { return transport_; }
  const Peer& peer(int rank) const noexcept { return peers_[static_cast<std::size_t>(rank)]; }

  /// Returns the number of a new link, whose messages go to the mailbox.
  std::uint32_t open_link(int rank, Mailbox& mailbox);
  void close_link(int rank, std::uint32_t link) noexcept;

  /// For the destructor of what begin_call() gave.
  void end_call() noexcept;

  /// Returns whether no statement uses the other ranks. If so, none will.
  bool try_to_close() noexcept;
  /// Tells the other ranks to end.
  void dismiss() noexcept;

 private:
  struct Links {
    std::vector<Mailbox*> mailboxes;
    std::vector<std::uint32_t> free;
  };

  void deliver(std::unique_ptr<Message> message);

  Transport& transport_;
  const std::vector<Peer> peers_;
  std::vector<int> ranks_of_threads_;
  const unsigned known_filters_ = count_remote_filters();
  std::mutex mutex_;
  std::uint64_t calls_ = 0;
  std::size_t running_calls_ = 0;
  bool is_closed_ = false;
  std::vector<Links> links_;  // for each rank
  pthread_t poller_{};
};

}  // namespace sluice::detail
