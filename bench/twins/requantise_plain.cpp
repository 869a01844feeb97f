#include "kernels/requantise.hpp"

int main(int argc, char** argv) {
  return run_tool("requantise", argc, argv, [](const Arguments& arguments) {
    const Job job = job_in(arguments);
    for (const std::string& path : job.paths) {
      Image image = read_image(path);
      for (Channel& channel : image.channels) {
        const Steps steps = coarser(channel.steps, job.percent);
        for (Block& block : channel.blocks) block = quantised(dequantised(block, channel.steps), steps);
        channel.steps = steps;
      }
      write_image(image, job.output_for(image));
    }
  });
}
