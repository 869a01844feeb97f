// The table by which GDB's extension reads the runtime, and the functions that it stops in. See channel/debugging.hpp.
#include <cstddef>

#include "../channel/debugging.hpp"
#include "../nodes/filter_node.hpp"
#include "../nodes/join.hpp"
#include "../nodes/split.hpp"
#include "../nodes/teleport_merge.hpp"

// The bodies differ, or the compiler could merge the two.
[[gnu::noinline]] void sluice_element_arrives() noexcept { __asm__ volatile("nop"); }
[[gnu::noinline]] void sluice_element_is_lost() noexcept { __asm__ volatile("nop\n nop"); }

namespace sluice::detail {

[[gnu::used]] const Context* followed_sender = nullptr;

/// tools/debugger/sluice_gdb/runtime.py reads this. The table ends with an entry that has no name.
struct Layout {
  struct Entry {
    const char* name;
    std::size_t value;
  };
  using List = Topology::Statements;
  using Links = ListLinks<Statement>;

  static const Entry entries[];
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"  // none of these classes has a virtual base
#define SLUICE_OFFSET(Type, member) {#Type "." #member, offsetof(Type, member)}
#define SLUICE_VALUE(name) {#name, static_cast<std::size_t>(name)}

[[gnu::used, gnu::retain]] const Layout::Entry Layout::entries[] = {
#ifdef _GLIBCXX_DEBUG
    {"vector.begin", sizeof(__gnu_debug::_Safe_sequence_base)},
#else
    {"vector.begin", 0},
#endif
    SLUICE_OFFSET(Runtime, watched_),
    SLUICE_OFFSET(Watched, links_),
    SLUICE_OFFSET(Graph, links_),
    SLUICE_OFFSET(Graph, statements_),
    SLUICE_OFFSET(Statement, links),
    SLUICE_OFFSET(Statement, nodes),
    SLUICE_OFFSET(Statement, channels),
    SLUICE_OFFSET(Statement, parent),
    SLUICE_OFFSET(Statement, own_budget),
    SLUICE_OFFSET(Budget, limit_),
    SLUICE_OFFSET(Budget, is_stated_),
    SLUICE_OFFSET(Budget, known_),
    SLUICE_OFFSET(Budget, suspected_),
    SLUICE_OFFSET(Budget, growth_),
    SLUICE_OFFSET(Node, state),
    SLUICE_OFFSET(Node, wait),
    SLUICE_OFFSET(Node, holder),
    SLUICE_OFFSET(Node, guest),
    SLUICE_OFFSET(Node, nested),
    SLUICE_OFFSET(Node, runner),
    SLUICE_OFFSET(Node, full_output),
    SLUICE_OFFSET(FilterNode, name_),
    SLUICE_OFFSET(FilterNode, context_),
    SLUICE_OFFSET(FilterNode, cancellation_),
    SLUICE_OFFSET(FilterNode, setup_),
    SLUICE_OFFSET(FilterSetup, start),
    SLUICE_OFFSET(Split, full_lane_),
    SLUICE_OFFSET(Join, awaited_),
    SLUICE_OFFSET(Join, region_),
    SLUICE_OFFSET(Region, reorder_buffer),
    SLUICE_OFFSET(ReorderBuffer, held_),
    SLUICE_OFFSET(Worker, probe_),
    SLUICE_OFFSET(ThreadProbe, id_),
    SLUICE_OFFSET(Context, instance),
    SLUICE_OFFSET(Context, outer),
    SLUICE_OFFSET(Context, cancellation),
    SLUICE_OFFSET(Context, replica_index),
    SLUICE_OFFSET(Context, replica_count),
    SLUICE_OFFSET(Context, origin),
    SLUICE_OFFSET(Instance, outlet),
    SLUICE_OFFSET(Instance, teleport),
    SLUICE_OFFSET(Channel, written),
    SLUICE_OFFSET(Channel, backed_),
    SLUICE_OFFSET(Channel, type_),
    SLUICE_OFFSET(Channel, released_),
    SLUICE_OFFSET(Channel, followed),
    SLUICE_OFFSET(Channel, producer),
    SLUICE_OFFSET(Channel, consumer),
    SLUICE_OFFSET(Channel, closed),
    SLUICE_OFFSET(Channel, abandoned),
    SLUICE_OFFSET(Channel, capacity_),
    SLUICE_OFFSET(Channel, slack_),
    SLUICE_OFFSET(Channel, lent_),
    SLUICE_OFFSET(Channel, is_side),
    SLUICE_OFFSET(Channel, is_capped_),
    SLUICE_OFFSET(Channel, heap_each_),
    SLUICE_OFFSET(Channel, suspected_each_),
    SLUICE_OFFSET(ElementType, size),
    SLUICE_OFFSET(Capacity, value_),
    SLUICE_OFFSET(TeleportMerge, sides_),
    SLUICE_OFFSET(List, first_),
    SLUICE_OFFSET(Links, next),
    SLUICE_VALUE(Node::State::ready),
    SLUICE_VALUE(Node::State::running),
    SLUICE_VALUE(Node::State::finished),
    SLUICE_VALUE(Node::Wait::room),
    SLUICE_VALUE(Node::Wait::memory),
    SLUICE_VALUE(Node::Wait::input),
    SLUICE_VALUE(Node::Wait::demand),
    {nullptr, 0},
};

#undef SLUICE_OFFSET
#undef SLUICE_VALUE
#pragma GCC diagnostic pop

}  // namespace sluice::detail
