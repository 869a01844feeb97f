// When a full buffer may grow: a lane of a round-robin join that waits for another lane, or a sender's way into a
// teleport.
#pragma once

#include <optional>
#include <string>

#include "../graph/graph.hpp"

namespace sluice::detail {

/// It needs the whole of the graph's lock.
class Backlog {
 public:
  /// Lets full channels grow as far as that is called for, by the prospect of the node that has to act before they
  /// drain. `progress` changes whenever they do. Returns a channel that would have to outgrow the memory that it may
  /// have, or null.
  const Channel* relieve(Graph& graph, Channels full, Topology::Prospect prospect, Position progress);

 private:
  struct Standstill {
    Position progress;
    Time since;
    Time next_loan;
  };
  std::optional<Standstill> standstill_;
};

/// The bytes that a statement may hold after such a standstill, while that node is busy or blocked in the program's
/// code. It may just be slow, so this grows gently. If it may be waiting for the writer, this has no bound.
double backlog_allowance(Nanoseconds standstill, std::size_t budget, bool may_await_writer) noexcept;

/// What a statement fails with when `buffer`, in `place`, is too large. `mend` is a sentence's first half.
Error backlog_error(const Channel& buffer, const std::string& place, const std::string& mend);

}  // namespace sluice::detail
