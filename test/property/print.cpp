#include "print.hpp"

#include <array>
#include <set>

#include "generate.hpp"

namespace property {
namespace {

using std::to_string;

std::string print_behaviour(const Behaviour& does) {
  static constexpr std::array rates{"one", "sparse", "varied", "bursty"};
  static constexpr std::array exits{"none", "by_break", "by_return", "by_throw"};
  static constexpr std::array phases{"prologue", "action", "epilogue"};
  std::string text = "{.id = " + to_string(does.id) + ", .salt = " + to_string(does.salt);
  const auto add = [&](bool is_set, const std::string& field) { text += is_set ? ", ." + field : ""; };
  add(does.rate != Rate::one, std::string("rate = Rate::") + rates.at(static_cast<std::size_t>(does.rate)));
  add(does.length > 0, "length = " + to_string(does.length));
  add(does.is_endless, "is_endless = true");
  add(does.shares_range, "shares_range = true");
  add(does.prologue_pushes > 0, "prologue_pushes = " + to_string(does.prologue_pushes));
  add(does.epilogue_pushes > 0, "epilogue_pushes = " + to_string(does.epilogue_pushes));
  add(does.is_stateful, "is_stateful = true");
  add(does.is_slow, "is_slow = true");
  add(does.exit != Exit::none, std::string("exit = Exit::") + exits.at(static_cast<std::size_t>(does.exit)));
  add(does.exit_phase != Phase::action,
      std::string("exit_phase = Phase::") + phases.at(static_cast<std::size_t>(does.exit_phase)));
  add(does.exits_in(Phase::action), "exit_period = " + to_string(does.exit_period));
  return text + "}";
}

/// The ways to write a filter that differ in nothing that the model could see.
std::string print_plain_stage(const Behaviour& behaviour) {
  const std::string does = print_behaviour(behaviour);
  if (behaviour.salt % 3 == 0) return "plain_stage(" + does + ")";
  if (behaviour.salt % 3 == 1) return "deduced_stage(" + does + ")";
  return "(work (const auto& item) { const Behaviour does" + does +
         "; const Value value = item.value(); pause_at(does, value);"
         " for (Value index = 0; index < does.pushes(value); ++index) push Item(does.output(value, index));"
         " if (does.exits_at(value)) { does.throw_if_faulty(value); " +
         (behaviour.exit == Exit::by_break ? "break" : "return") + "; } })";
}

std::string print_basic(const Node& node) {
  const std::string does = print_behaviour(node.behaviour);
  if (!node.has_output) return (node.has_input ? "sink(" : "task(") + does + ", log)";
  if (!node.has_input) return "source(" + does + ")";
  if (node.is_pinned) return "pinned_stage(" + does + ")";
  return node.is_plain() ? print_plain_stage(node.behaviour) : "stage(" + does + ")";
}

std::string print_conversion(const Node& node) {
  const std::string does = print_behaviour(node.behaviour);
  const std::string count = ":[" + to_string(node.count) + "]";
  if (node.converts_pointers) return "(to_pointer(" + does + ") => from_pointer()" + count + ")";
  return "(to_number(" + does + ") => (same_number() ?? same_number()) => from_number()" + count + ")";
}

std::string print_count(int count) {
  if (count == tuned_count) return "+";
  return count == chosen_count ? ":[+]" : ":[" + to_string(count) + "]";
}

std::string print_arrow(const Node& producer, const Node& consumer) {
  static constexpr std::array splits{"", "?", "*", "%(&Item::key)"};
  return (producer.joins_first_come ? "?=>" : "=>") + std::string(splits.at(static_cast<std::size_t>(consumer.split)));
}

std::string print_header(const Node& filter, const Node& statement) {
  static constexpr std::array splits{"", "?", "*"};
  return std::string("filter ") + (filter.has_input ? "Item " : "void ") +
         splits.at(static_cast<std::size_t>(statement.split)) + (statement.joins_first_come ? "=>?" : "=>") +
         (filter.has_output ? " Item " : " void ");
}

std::string print_pushes(const char* cause, Value count) {
  if (count == 0) return "";
  return "  for (Value index = 0; index < " + to_string(count) + "; ++index) push Item(does.output(" + cause +
         ", index));\n";
}

std::string print_attributes(const Node& statement) {
  const std::string goal = "[[sluice::latency(std::chrono::microseconds(" + to_string(statement.latency) + "))]] ";
  return (statement.latency > 0 ? goal : "") +
         (statement.capacity > 0 ? "[[sluice::capacity(" + to_string(statement.capacity) + ")]] " : "");
}

bool has_operators(const Node& node) {
  return node.kind == Kind::pipeline || node.kind == Kind::cycle || node.kind == Kind::branches ||
         node.kind == Kind::alternatives;
}

const char* operator_of(const Node& node) {
  if (node.kind == Kind::branches) return "|||";
  return node.kind == Kind::alternatives ? "??" : "=>";
}

class Printer {
 public:
  std::string print(Seed seed, const Node& whole) {
    const std::string body = statement(whole);
    std::string text = "namespace seed_" + to_string(seed) + " {\n" + filters_ + "void run(Log& log) {\n";
    for (const int teleport : teleports_) text += "  teleport<Item> t" + to_string(teleport) + ";\n";
    return text + "  " + body + "\n}\n}\n";
  }

 private:
  std::string statement(const Node& node) { return print_attributes(node) + graph(node, "\n      ") + ";"; }

  std::string block(const Node& node) {
    std::string text = print_attributes(node) + operator_of(node) + " {\n";
    for (const Node& each : node.operands) text += "    addfilter " + operand(each, "\n      ") + ";\n";
    return text + "  }";
  }

  std::string graph(const Node& node, const std::string& line) {
    if (!has_operators(node)) return operand(node, line);
    const bool has_arrows = node.kind == Kind::pipeline || node.kind == Kind::cycle;
    std::string text = operand(node.operand(), line);
    for (std::size_t index = 1; index < node.operands.size(); ++index) {
      const Node& next = node.operands[index];
      text += line + (has_arrows ? print_arrow(node.operands[index - 1], next) : operator_of(node));
      text += " " + operand(next, line);
    }
    return text;
  }

  std::string operand(const Node& node, const std::string& line) {
    switch (node.kind) {
      case Kind::basic: return print_basic(node);
      case Kind::conversion: return print_conversion(node);
      case Kind::diverter:
        return "diverter(" + print_behaviour(node.behaviour) + ", t" + to_string(node.teleport) + ")";
      case Kind::expander: return define(node, expander_body(node));
      case Kind::holder: return define(node, holder_body(node));
      case Kind::replicas: {
        const std::string inner = operand(node.operand(), line);
        return (node.operand().kind == Kind::replicas ? "(" + inner + ")" : inner) + print_count(node.count);
      }
      case Kind::label:
        teleports_.insert(node.teleport);
        return "[t" + to_string(node.teleport) + "] " + operand(node.operand(), line);
      default: return "(" + graph(node, line + "    ") + ")";
    }
  }

  std::string expander_body(const Node& node) {
    const std::string work = "  work (Item item) {\n    push Item(does.output(item.value()));\n";
    if (node.expands_in_epilogue) return work + "  }\n  " + statement(node.operand()) + "\n";
    return work + "    if (!does.expands(item.value())) continue;\n    " + statement(node.operand()) + "\n  }\n";
  }

  std::string holder_body(const Node& node) {
    std::string text = node.is_block ? block(node.operand()) : statement(node.operand());
    if (node.catches) text = "try { " + text + " } catch (const Fault&) {}";
    return print_pushes("1", node.behaviour.prologue_pushes) + "  " + text + "\n" +
           print_pushes("0", node.behaviour.epilogue_pushes);
  }

  /// Defines a filter that holds a statement, and returns its call.
  std::string define(const Node& node, const std::string& body) {
    const std::string name = "holder_" + to_string(++holders_);
    filters_ += print_header(node, node.operand()) + name + "(Behaviour does, Log& log) {\n" + body + "}\n";
    return name + "(" + print_behaviour(node.behaviour) + ", log)";
  }

  std::string filters_;
  std::set<int> teleports_;
  int holders_ = 0;
};

}  // namespace

std::string print_statement(Seed seed, const Node& statement) { return Printer().print(seed, statement); }

std::string print_program(Seed first, Seed count) {
  std::string text =
      "#include <chrono>\n\n#include \"check.hpp\"\n#include \"filters.xhpp\"\n\nusing namespace property;\n\n";
  std::string table;
  for (Seed seed = first; seed < first + count; ++seed) {
    text += print_statement(seed, generate(seed).statement) + "\n";
    table += "      seed_" + to_string(seed) + "::run,\n";
  }
  return text + "int main() {\n  static constexpr void (*runs[])(Log&) = {\n" + table + "  };\n  return check_seeds(" +
         to_string(first) + ", " + to_string(count) + ", [](Seed seed, const Node&, Log& log) { runs[seed - " +
         to_string(first) + "](log); });\n}\n";
}

}  // namespace property
