// A sequential model of the language. It follows the language's rules, and knows nothing of the runtime.
#ifndef SLUICE_TEST_PROPERTY_MODEL_HPP
#define SLUICE_TEST_PROPERTY_MODEL_HPP

#include <map>

#include "description.hpp"
#include "stream.hpp"

namespace property {

struct Expectation {
  std::map<Value, Stream> records;  // by the id of the sink or task
  Stream ending;                    // has no elements

  /// The weakest claim about any record.
  Match match() const;
};

/// Throws Unsuitable.
Expectation model(const Node& statement);

}  // namespace property

#endif
