#include "cluster.hpp"

namespace sluice::detail {

std::atomic<Cluster*> the_cluster = nullptr;

namespace {

struct RemoteFilters {
  Mutex mutex;
  std::vector<const RemoteFilter*> list;
};

RemoteFilters& remote_filters() {
  static auto* const filters = new RemoteFilters;
  return *filters;
}

}  // namespace

unsigned enrol(const RemoteFilter& filter) {
  const std::lock_guard lock(remote_filters().mutex);
  remote_filters().list.push_back(&filter);
  return static_cast<unsigned>(remote_filters().list.size());
}

const RemoteFilter& remote_filter_at(unsigned number) {
  const std::lock_guard lock(remote_filters().mutex);
  return *remote_filters().list.at(number - 1);
}

unsigned count_remote_filters() {
  const std::lock_guard lock(remote_filters().mutex);
  return static_cast<unsigned>(remote_filters().list.size());
}

}  // namespace sluice::detail
