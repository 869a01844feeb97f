#include "kernels/video_scale.hpp"
#include "video_tbb.hpp"

int main(int argc, char** argv) {
  return run_tool("video_scale", argc, argv, [](const Arguments& arguments) {
    const Size size = size_in(arguments);
    const Format format = read_format();
    write_format(format, size);
    change_pictures(format.size, [&](const Picture& original) {
      Picture picture = scaled_directly(original, size);
      picture[0] = with_edges(oil_painted(picture[0]));
      draw_frame(picture);
      return picture;
    });
  });
}
