#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_for_each.h>

#include "kernels/requantise.hpp"
#include "knobs.hpp"

int main(int argc, char** argv) {
  return run_tool("requantise", argc, argv, [](const Arguments& arguments) {
    const Job job = job_in(arguments);
    tbb::parallel_for_each(job.paths, [&](const std::string& path) {
      Image image = read_image(path);
      tbb::parallel_for_each(image.channels, [&](Channel& channel) {
        const Steps steps = coarser(channel.steps, job.percent);
        tbb::parallel_for(tbb::blocked_range(channel.blocks.begin(), channel.blocks.end(), grain),
                          [&](const auto& blocks) {
                            for (Block& block : blocks) block = quantised(dequantised(block, channel.steps), steps);
                          });
        channel.steps = steps;
      });
      write_image(image, job.output_for(image));
    });
  });
}
