#include "kernels/video_zoom.hpp"
#include "video_tbb.hpp"

int main(int argc, char** argv) {
  return run_tool("video_zoom", argc, argv, [](const Arguments& arguments) {
    const int percent = percent_in(arguments);
    const Format format = read_format();
    write_format(format, format.size);
    change_pictures(format.size, [&](const Picture& picture) {
      return cropped(scaled_in_two_passes(picture, zoomed(format.size, percent)), format.size);
    });
  });
}
