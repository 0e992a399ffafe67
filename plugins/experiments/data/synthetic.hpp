// Generated data for smoke tests: the same on every machine, and quick to learn.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_SYNTHETIC_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_SYNTHETIC_HPP_

#include <string>

#include "plugins/experiments/data/images.hpp"

namespace uelu::data {

// Noisy stripes in ten of the classes. The class is the colour, which crops and flips leave alone.
ImageData SyntheticImages();

// About 200 kB of sentences from a small grammar.
std::string SyntheticText();

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_SYNTHETIC_HPP_
