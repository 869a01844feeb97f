// What `sluice params` prints.
#pragma once

#include <llvm/Support/JSON.h>

#include <set>
#include <string>

#include "analysis/tuning/plan.hpp"
#include "frontend/syntax/unit.hpp"

namespace sluice::analysis {

class Listing {
 public:
  Listing();

  /// A parameter that is listed already, from a header, is passed over.
  void add(const frontend::UnitFile& file, const TuningPlan& plan);

  std::string to_table() const;
  std::string to_json() const;
  /// A line for each parameter of the call that starts there.
  std::vector<std::string> lines_at(const std::string& real_path, frontend::Offset start) const;

 private:
  struct Row {
    std::string name;
    std::string kind;
    std::string range;
    llvm::json::Value preset;
    std::string why;
    llvm::json::Object details;  // for JSON alone
    std::string place = {};

    std::string preset_text() const;
  };

  void add_stage(const frontend::UnitFile& file, const TunedStatement& statement, const TunedStage& stage);
  void add_row(const frontend::UnitFile& file, frontend::Offset start, Row row);

  std::vector<Row> rows_;
  std::set<std::string> names_;
};

}  // namespace sluice::analysis
