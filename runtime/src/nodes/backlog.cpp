#include "backlog.hpp"

#include <algorithm>

namespace sluice::detail {
namespace {

constexpr std::chrono::milliseconds patience{30};
constexpr std::chrono::milliseconds time_between_loans{2};

}  // namespace

double backlog_allowance(Nanoseconds standstill, std::size_t budget, bool may_await_writer) noexcept {
  constexpr double step = 8 * mebibyte;
  const double seconds = std::chrono::duration<double>(standstill).count();
  const double overtime = may_await_writer ? std::max(0.0, seconds - 2) : 0;
  return std::min(step * (1 + seconds) * (1 + seconds), static_cast<double>(budget)) + (step * overtime * overtime);
}

const Channel* Backlog::relieve(Graph& graph, Channels full, Topology::Prospect prospect, Position progress) {
  const Time time = recent_time;
  if (!standstill_ || standstill_->progress != progress) standstill_ = {progress, time, time + patience};
  const bool is_stuck = prospect == Topology::Prospect::stuck;
  if (!is_stuck && time < standstill_->next_loan) return nullptr;
  standstill_->next_loan = std::max(standstill_->next_loan, time + time_between_loans);

  for (Channel* channel : full) {
    const Budget& budget = channel->budget();
    const Bytes bytes = channel->weight() * channel->size();
    const double allowance =
        backlog_allowance(time - standstill_->since, budget.limit(), prospect == Topology::Prospect::doubtful);
    if (!is_stuck && static_cast<double>(std::max(budget.used(), budget.likely(bytes))) >= allowance) continue;
    if (budget.is_exhausted_by(bytes)) {
      if (is_stuck || !budget.is_stated()) return channel;
      continue;
    }
    is_stuck ? channel->stretch() : channel->lend_room();
    graph.note_taken(*channel);
  }
  return nullptr;
}

Error backlog_error(const Channel& buffer, const std::string& place, const std::string& mend) {
  const std::size_t bytes = buffer.budget().likely(buffer.weight() * buffer.size());
  const bool is_estimated = buffer.weight().suspected > 0;
  const std::string size =
      (is_estimated ? "perhaps " : "") +
      (bytes >= mebibyte ? std::to_string(bytes / mebibyte) + " MiB" : std::to_string(bytes) + " bytes");
  return Error{place + " holds " + std::to_string(buffer.size()) + " elements (" + size +
               ") and needs more memory than " +
               (buffer.budget().is_stated() && !is_estimated ? "its statement's budget" : "it can safely take") +
               " to go on; " + mend + ", or allow more with [[sluice::memory(bytes)]]"};
}

}  // namespace sluice::detail
