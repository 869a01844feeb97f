// Is linked into the program if the function that is profiled is in C.
extern "C" {
#include "c_inputs.h"
}

#include <cstdint>
#include <cstdio>
#include <memory>

#include "inputs.hpp"

namespace {

constexpr int most_words = 128;  // for each input

std::unique_ptr<sluice_probe::Sample> sample;
int words = 0;
int muted = 0;

template <class Signed, class Spec>
long double draw_integer(char kind, const Spec& spec) {
  if (kind == 'i') return sample->draw_unseen<Signed>(spec);
  return sample->draw_unseen<std::make_unsigned_t<Signed>>(spec);
}

template <class Spec>
long double draw(char kind, std::size_t bytes, const Spec& spec) {
  if (kind == 'b') return sample->draw_unseen<bool>(spec) ? 1 : 0;
  if (kind == 'f') return bytes <= sizeof(float) ? sample->draw_unseen<float>(spec) : sample->draw_unseen<double>(spec);
  if (bytes == sizeof(std::int8_t)) return draw_integer<std::int8_t>(kind, spec);
  if (bytes == sizeof(std::int16_t)) return draw_integer<std::int16_t>(kind, spec);
  return bytes == sizeof(std::int32_t) ? draw_integer<std::int32_t>(kind, spec)
                                       : draw_integer<std::int64_t>(kind, spec);
}

}  // namespace

void sluice_begin_sample(unsigned long long seed, unsigned long long number) {
  sample = std::make_unique<sluice_probe::Sample>(seed, number);
}

void sluice_begin_input(const char* name) {
  sample->begin(name);
  words = 0;
}

long double sluice_uniform(char kind, int bytes, long double low, long double high) {
  return draw(kind, bytes, sluice_probe::uniform(low, high));
}

long double sluice_normal(char kind, int bytes, double mean, double deviation) {
  return draw(kind, bytes, sluice_probe::normal(mean, deviation));
}

int sluice_choose(int count) { return std::uniform_int_distribution<int>(0, count - 1)(sample->rng); }

void sluice_check_length(long long length, long long room) { sample->check_length(length, room); }

void sluice_say(const char* text) {
  if (muted == 0 && words <= most_words) sluice_probe::describe(++words > most_words ? "..." : text);
}

void sluice_show(long double number) {
  if (words > most_words) return;
  char digits[48];
  (void)std::snprintf(digits, sizeof digits, "%.20Lg", number);
  sluice_say(digits);
}

void sluice_mute(int change) { muted += change; }

void sluice_start_counting() { sluice_probe::start_counting(); }

void sluice_stop_counting() { sluice_probe::stop_counting(); }
