// The pipeline of a video tool.
#pragma once

#include <oneapi/tbb/parallel_pipeline.h>

#include "kernels/video.hpp"
#include "knobs.hpp"

template <class Change>
void change_pictures(Size size, Change change) {
  const auto read = [&](tbb::flow_control& control) {
    std::optional<Picture> picture = read_picture(size);
    if (!picture) control.stop();
    return std::move(picture).value_or(Picture());
  };
  tbb::parallel_pipeline(tokens,
                         tbb::make_filter<void, Picture>(tbb::filter_mode::serial_in_order, read) &
                             tbb::make_filter<Picture, Picture>(tbb::filter_mode::parallel, change) &
                             tbb::make_filter<Picture, void>(tbb::filter_mode::serial_in_order, &write_picture));
}
