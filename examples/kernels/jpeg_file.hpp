// A JPEG file as its quantised coefficients. libjpeg does the entropy coding.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

// It needs <cstdio> before it.
#include <jpeglib.h>

#include "tool.hpp"

using Block = std::array<JCOEF, DCTSIZE2>;
using Steps = std::array<UINT16, DCTSIZE2>;

struct Channel {
  int id = 0;
  int across = 1;  // its sampling factors
  int down = 1;
  JDIMENSION blocks_in_row = 0;
  Steps steps{};
  std::vector<Block> blocks;
};

/// A comment, or an application's data such as Exif.
struct Marker {
  int code;
  std::vector<JOCTET> bytes;
};

struct Image {
  std::string path;
  JDIMENSION width = 0;
  JDIMENSION height = 0;
  J_COLOR_SPACE colours = JCS_UNKNOWN;
  std::vector<Channel> channels;
  std::vector<Marker> markers;
};

/// libjpeg's state for one file. Its errors, and its warnings of damage, become exceptions that name the file.
template <class State>
class Codec {
 public:
  Codec(std::string path, const char* mode) : path_(std::move(path)), file_(std::fopen(path_.c_str(), mode)) {
    if (file_ == nullptr)
      throw std::system_error(errno, std::generic_category(),
                              (*mode == 'r' ? "cannot open " : "cannot create ") + path_);
    state.err = jpeg_std_error(&errors_);
    state.client_data = &path_;
    errors_.emit_message = [](j_common_ptr source, int level) {
      if (level < 0) source->err->error_exit(source);
    };
    errors_.error_exit = [](j_common_ptr failed) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      failed->err->format_message(failed, message.data());
      throw std::runtime_error(*static_cast<std::string*>(failed->client_data) + ": " + message.data());
    };
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() {
    jpeg_destroy(common());
    (void)std::fclose(file_);
    if (is_unfinished) (void)std::remove(path_.c_str());
  }

  std::FILE* file() const { return file_; }
  j_common_ptr common() { return reinterpret_cast<j_common_ptr>(&state); }
  JBLOCKROW row(jvirt_barray_ptr blocks, std::size_t index, bool writes) {
    return *state.mem->access_virt_barray(common(), blocks, static_cast<JDIMENSION>(index), 1, writes ? TRUE : FALSE);
  }

  State state{};
  bool is_unfinished = false;  // the file is then removed

 private:
  std::string path_;
  std::FILE* file_;
  jpeg_error_mgr errors_{};
};

inline Image read_image(const std::string& path) {
  constexpr unsigned longest_marker = 0xffff;
  Codec<jpeg_decompress_struct> in(path, "rb");
  jpeg_create_decompress(&in.state);
  jpeg_stdio_src(&in.state, in.file());
  jpeg_save_markers(&in.state, JPEG_COM, longest_marker);
  for (int number = 0; number < 16; ++number) jpeg_save_markers(&in.state, JPEG_APP0 + number, longest_marker);
  jpeg_read_header(&in.state, TRUE);
  jvirt_barray_ptr* const arrays = jpeg_read_coefficients(&in.state);

  Image image{path, in.state.image_width, in.state.image_height, in.state.jpeg_color_space, {}, {}};
  for (jpeg_saved_marker_ptr marker = in.state.marker_list; marker != nullptr; marker = marker->next)
    image.markers.push_back({marker->marker, {marker->data, marker->data + marker->data_length}});
  for (int index = 0; index < in.state.num_components; ++index) {
    const jpeg_component_info& info = in.state.comp_info[index];
    if (info.quant_table == nullptr) throw std::runtime_error(path + ": a channel has no data");
    Channel channel{info.component_id, info.h_samp_factor, info.v_samp_factor, info.width_in_blocks, {}, {}};
    std::ranges::copy(info.quant_table->quantval, channel.steps.begin());
    channel.blocks.resize(std::size_t{info.width_in_blocks} * info.height_in_blocks);
    for (std::size_t y = 0; y < info.height_in_blocks; ++y) {
      auto* const row = in.row(arrays[index], y, /*writes=*/false);
      for (std::size_t x = 0; x < channel.blocks_in_row; ++x)
        std::ranges::copy(row[x], channel.blocks[(y * channel.blocks_in_row) + x].begin());
    }
    image.channels.push_back(std::move(channel));
  }
  return image;
}

inline void describe_channel(jpeg_compress_struct& state, int index, const Channel& channel) {
  jpeg_component_info& info = state.comp_info[index];
  info.component_id = channel.id;
  info.h_samp_factor = channel.across;
  info.v_samp_factor = channel.down;
  info.quant_tbl_no = index;
  state.quant_tbl_ptrs[index] = jpeg_alloc_quant_table(reinterpret_cast<j_common_ptr>(&state));
  std::ranges::copy(channel.steps, state.quant_tbl_ptrs[index]->quantval);
}

/// It does not replace a file that is there.
inline void write_image(const Image& image, const std::string& path) {
  if (image.channels.size() > NUM_QUANT_TBLS) throw std::runtime_error(image.path + ": it has too many channels");
  Codec<jpeg_compress_struct> out(path, "wbx");
  out.is_unfinished = true;
  jpeg_create_compress(&out.state);
  jpeg_stdio_dest(&out.state, out.file());
  out.state.image_width = image.width;
  out.state.image_height = image.height;
  out.state.input_components = static_cast<int>(image.channels.size());
  out.state.in_color_space = image.colours;
  jpeg_set_defaults(&out.state);
  jpeg_set_colorspace(&out.state, image.colours);
  out.state.optimize_coding = TRUE;
  out.state.write_JFIF_header = out.state.write_Adobe_marker = FALSE;  // the image's own markers say that

  std::vector<jvirt_barray_ptr> arrays;
  for (const Channel& channel : image.channels) {
    describe_channel(out.state, static_cast<int>(arrays.size()), channel);
    const auto padded = [](std::size_t count, int unit) {
      return static_cast<JDIMENSION>((count + unit - 1) / unit * unit);
    };
    arrays.push_back(out.state.mem->request_virt_barray(
        out.common(), JPOOL_IMAGE, TRUE, padded(channel.blocks_in_row, channel.across),
        padded(channel.blocks.size() / channel.blocks_in_row, channel.down), channel.down));
  }
  jpeg_write_coefficients(&out.state, arrays.data());
  for (const Marker& marker : image.markers)
    jpeg_write_marker(&out.state, marker.code, marker.bytes.data(), static_cast<unsigned>(marker.bytes.size()));
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const Channel& channel = image.channels[index];
    for (std::size_t y = 0; y < channel.blocks.size() / channel.blocks_in_row; ++y) {
      auto* const row = out.row(arrays[index], y, /*writes=*/true);
      for (std::size_t x = 0; x < channel.blocks_in_row; ++x)
        std::ranges::copy(channel.blocks[(y * channel.blocks_in_row) + x], row[x]);
    }
  }
  jpeg_finish_compress(&out.state);
  out.is_unfinished = false;
}
