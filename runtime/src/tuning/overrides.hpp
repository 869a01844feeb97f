// Gives knobs the values from SLUICE_SET and SLUICE_CONFIG, and says what is wrong with those.
#pragma once

#include <string>
#include <vector>

#include <sluice/tuning/config.hpp>
#include "knob.hpp"

namespace sluice::detail {

class Overrides {
 public:
  Overrides() = default;
  /// `config_path` is for complaints.
  Overrides(std::string_view pins, std::vector<Assignment> config, std::string config_path);

  /// The last assignment that fits counts, and a pin before any in the file.
  void apply(Knob& knob);

  /// When the program ends. Unless `knows_all_statements`, a name may belong to one that has not run.
  void complain_of_unused(bool knows_all_statements);

  /// The file's values for parameters of the program's own that this run has not made.
  std::vector<Assignment> unused_tunables() const;

 private:
  struct Entry {
    Assignment assignment;
    bool is_used = false;
    bool was_refused = false;
  };

  void complain_of_config(const std::string& fault);

  std::vector<Entry> pins_;
  std::vector<Entry> config_;
  std::string config_path_;
  bool has_complained_of_config_ = false;
};

}  // namespace sluice::detail
