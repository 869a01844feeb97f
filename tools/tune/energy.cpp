#include "tools/tune/energy.hpp"

#include <llvm/Support/Process.h>

#include <fstream>

namespace sluice::tune {
namespace {

template <class Value>
std::optional<Value> value_in(const Path& file) {
  Value value{};
  return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

EnergyMeter::EnergyMeter() {
  const Path root = llvm::sys::Process::GetEnv("SLUICE_POWERCAP").value_or("/sys/class/powercap");
  std::error_code ignored;
  for (const Path& zone : std::filesystem::directory_iterator(root, ignored)) {
    // The other zones overlap these: a package holds its cores, `psys` holds all, and `intel-rapl-mmio` repeats them.
    const std::string name = value_in<std::string>(zone / "name").value_or("");
    if (!zone.filename().native().starts_with("intel-rapl:") || (!name.starts_with("package") && name != "dram"))
      continue;
    zones_.push_back({zone / "energy_uj", value_in<std::uint64_t>(zone / "max_energy_range_uj").value_or(0)});
    if (!value_in<std::uint64_t>(zones_.back().counter))
      obstacle_ = fmt::format("'{}' cannot be read, which usually takes root", zones_.back().counter.string());
  }
  if (zones_.empty()) obstacle_ = fmt::format("'{}' has no counters of energy", root.string());
}

void EnergyMeter::start() {
  for (Zone& zone : zones_) zone.start = value_in<std::uint64_t>(zone.counter).value_or(0);
}

double EnergyMeter::joules() const {
  std::uint64_t microjoules = 0;
  for (const Zone& zone : zones_) {
    const std::uint64_t now = value_in<std::uint64_t>(zone.counter).value_or(zone.start);
    microjoules += now - zone.start + (now < zone.start ? zone.range : 0);
  }
  return 1e-6 * static_cast<double>(microjoules);
}

}  // namespace sluice::tune
