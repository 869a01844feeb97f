#include <oneapi/tbb/parallel_pipeline.h>

#include <iostream>
#include <mutex>

#include "kernels/search.hpp"
#include "knobs.hpp"

int main(int argc, char** argv) {
  return run_tool("search", argc, argv, [](const Arguments& arguments) {
    Index index;
    std::mutex mutex;
    FileWalk walk(folder_in(arguments));
    const auto next_path = [&](tbb::flow_control& control) {
      std::string path = walk.next();
      if (path.empty()) control.stop();
      return path;
    };
    const auto add = [&](std::string path) {
      const Words words = words_in_file(path);
      const std::lock_guard lock(mutex);
      index.add(std::move(path), words);
    };
    tbb::parallel_pipeline(tokens,
                           tbb::make_filter<void, std::string>(tbb::filter_mode::serial_out_of_order, next_path) &
                               tbb::make_filter<std::string, void>(tbb::filter_mode::parallel, add));

    const auto next_query = [](tbb::flow_control& control) {
      std::string query;
      if (!std::getline(std::cin, query)) control.stop();
      return query;
    };
    const auto answer = [&](const std::string& query) { return index.answer(query); };
    const auto show = [](const std::string& text) { print(text); };
    tbb::parallel_pipeline(tokens, tbb::make_filter<void, std::string>(tbb::filter_mode::serial_in_order, next_query) &
                                       tbb::make_filter<std::string, std::string>(tbb::filter_mode::parallel, answer) &
                                       tbb::make_filter<std::string, void>(tbb::filter_mode::serial_in_order, show));
  });
}
