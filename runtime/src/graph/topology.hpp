// Who can send to whom in a graph, and so when a labelled input has ended (9.3).
//
// A filter is a *likely* sender if it is seen to use a teleport, and a *suspect* if it runs code that was not seen.
// Suspects keep a label open, but never change the order of a join, and give way rather than deadlock the graph.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <vector>

#include "statement.hpp"

namespace sluice::detail {

class Label;

/// It needs the whole of the graph's lock. It allocates nothing for a graph without labels.
class Topology {
 public:
  using Statements = IntrusiveList<Statement, &Statement::links>;

  explicit Topology(const Statements& statements) noexcept : statements_(statements) {}

  // Changes. These only take note: the graph is mapped again when an answer is next needed.
  void add(Label& label);
  void remove(const Statement& statement) noexcept;
  void invalidate() noexcept { is_stale_ = true; }
  void note_finished(const Node& node) noexcept;

  /// The label's predecessor has ended, so that it now waits for its senders alone.
  void consider(Label& label) noexcept;

  bool has_labels() const noexcept { return !labels_.empty(); }

  enum class Activity : std::uint8_t {
    backlog,  // nodes are ready, and wait for a thread
    running,
    stuck,  // every node waits for another
  };
  /// Ends the teleports that nothing can reach any more. Returns true if it has put that off, for a backlog.
  bool settle(Activity activity);
  /// Ends the first teleport that `awaited` waits for and that only suspects keep open. Returns false if there is none.
  bool overrule_suspects(Node& awaited);

  /// Sends a filter's failure after what it has sent.
  void report_failure(Node& filter, const std::exception_ptr& failure);
  /// Whether `failure` is on its way through a teleport, from or to one of the nodes from `begin` up to `end`.
  bool carries(const Statement& statement, std::size_t begin, std::size_t end,
               const std::exception_ptr& failure) const noexcept;
  /// Whether a failure has come to the label, and has been through all the senders that it was on its way to.
  /// Those that are left will be cancelled when it has gone on from there, so only the cycle is still listened to.
  bool is_cut_off(const Label& label);
  bool is_called_from_cycle(const Label& label);

  void list_senders(const Label& label, std::vector<Node*>& senders);

  /// Whether a node will go on by itself, by what it waits for directly or not.
  enum class Prospect : std::uint8_t {
    stuck,     // none of those can run
    certain,   // some are at work or ready
    doubtful,  // one of those may itself be waiting for another thread, in the program's own code
  };
  Prospect prospect_of(Node& node);
  /// Whether so many bytes lie downstream of a writer, with some elements among them that no filter is working on.
  bool has_backlog_ahead(Node& writer, std::size_t least_bytes);

 private:
  enum class Senders : std::uint8_t { likely, with_suspects };

  struct Vertex;
  struct Edge {
    Vertex* from;
    const Channel* channel = nullptr;
  };

  /// A node, a label's teleport, or a hub. A statement has one hub for its filters that are likely to send to any
  /// of its teleports, and one for its suspects, so that n of them and n labels make 2n edges.
  struct Vertex {
    Node* node = nullptr;
    Vertex* teleport = nullptr;  // of a label
    bool gathers_suspects = false;
    std::vector<Edge> feeders;
    std::vector<Label*> set_aside;            // until the node has finished
    std::array<std::size_t, 2> components{};  // strongly connected, for each value of Senders
    std::uint64_t visit = 0;

    /// Keeps the memory, since a graph is mapped again for each nested statement.
    void reset() noexcept {
      node = nullptr;
      teleport = nullptr;
      gathers_suspects = false;
      feeders.clear();
      set_aside.clear();
    }
    bool counts_for(Senders senders) const noexcept { return !gathers_suspects || senders == Senders::with_suspects; }
    bool is_on_cycle_with(const Vertex& other, Senders senders) const noexcept {
      return components[static_cast<std::size_t>(senders)] == other.components[static_cast<std::size_t>(senders)];
    }
  };

  struct Carrier {
    const Node* node;
    std::exception_ptr failure;
  };

  void refresh();
  void add_vertices();
  void add_channel_edges();
  void add_teleport_edges();
  std::vector<bool> find_components(Senders senders);
  Vertex& vertex_of(const Node& node) noexcept { return vertices_[node.statement.first_vertex + node.index]; }
  Vertex& hub_of(const Statement& statement, Senders senders) noexcept;

  template <class Place, class Visit>
  bool search(Place& start, Visit visit);
  template <class Visit>
  bool visit_channels_ahead(Node& writer, Visit visit);
  template <class Predicate>
  Vertex* find_feeder(const Label& label, Senders senders, Predicate predicate);
  Vertex* find_unspent(const Label& label, Senders senders);
  bool list_blockers(Node& node, std::vector<Node*>& blockers);
  bool leads_to(Node& filter, const Label& label);
  bool awaits_likely_senders(Label& label, bool is_cut);
  bool awaits_suspects(const Label& label, bool is_cut);
  void list(Label& label) noexcept;

  const Statements& statements_;
  std::vector<Label*> labels_;    // in the order in which they were written
  std::vector<Label*> listed_;    // those that settle() looks at; it has room for all, so that no event allocates
  std::vector<Vertex> vertices_;  // meaningless while it is stale
  std::vector<Carrier> carriers_;
  Time next_refresh_{};
  std::uint64_t searches_ = 0;
  std::uint64_t labels_added_ = 0;
  bool is_stale_ = true;
};

}  // namespace sluice::detail
