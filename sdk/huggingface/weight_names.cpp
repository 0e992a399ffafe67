#include "sdk/huggingface/weight_names.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sdk/base/status.hpp"
#include "sdk/weights/layout.hpp"

namespace uelu::huggingface {
namespace {

constexpr const char* kHead = "lm_head.weight";

std::vector<WeightName> Gpt2Weights(const Config& c) {
  std::vector<WeightName> all = {
      {"transformer.wte.weight", "token_embedding.weight", {c.vocabulary, c.width}},
      {"transformer.wpe.weight", "position_embedding.weight", {c.positions, c.width}}};
  const auto add = [&all](const std::string& theirs, const std::string& ours,
                          const std::vector<std::int64_t>& shape) {
    all.push_back({theirs + ".weight", ours + ".weight", shape, shape.size() == 2});
    all.push_back({theirs + ".bias", ours + ".bias", {shape.back()}});
  };
  for (std::int64_t i = 0; i < c.depth; ++i) {
    const std::string theirs = absl::StrCat("transformer.h.", i);
    const std::string ours = absl::StrCat("blocks.", i);
    add(theirs + ".ln_1", ours + ".ln1", {c.width});
    add(theirs + ".attn.c_attn", ours + ".attn.query_key_value", {c.width, 3 * c.width});
    add(theirs + ".attn.c_proj", ours + ".attn.proj", {c.width, c.width});
    add(theirs + ".ln_2", ours + ".ln2", {c.width});
    add(theirs + ".mlp.c_fc", ours + ".ffn.net.0", {c.width, c.hidden});
    add(theirs + ".mlp.c_proj", ours + ".ffn.net.2", {c.hidden, c.width});
  }
  add("transformer.ln_f", "ln_f", {c.width});
  if (!c.tied) all.push_back({kHead, "head.weight", {c.vocabulary, c.width}});
  return all;
}

std::vector<WeightName> LlamaWeights(const Config& c) {
  std::vector<WeightName> all;
  const auto add = [&all](const std::string& name, const std::vector<std::int64_t>& shape,
                          bool has_bias = false) {
    all.push_back({name + ".weight", name + ".weight", shape});
    if (has_bias) all.push_back({name + ".bias", name + ".bias", {shape.front()}});
  };
  add("model.embed_tokens", {c.vocabulary, c.width});
  for (std::int64_t i = 0; i < c.depth; ++i) {
    const std::string layer = absl::StrCat("model.layers.", i);
    add(layer + ".input_layernorm", {c.width});
    add(layer + ".self_attn.q_proj", {c.heads * c.head_size, c.width}, c.attention_bias);
    add(layer + ".self_attn.k_proj", {c.key_heads * c.head_size, c.width}, c.attention_bias);
    add(layer + ".self_attn.v_proj", {c.key_heads * c.head_size, c.width}, c.attention_bias);
    add(layer + ".self_attn.o_proj", {c.width, c.heads * c.head_size}, c.attention_bias);
    add(layer + ".post_attention_layernorm", {c.width});
    add(layer + ".mlp.gate_proj", {c.hidden, c.width}, c.mlp_bias);
    add(layer + ".mlp.up_proj", {c.hidden, c.width}, c.mlp_bias);
    add(layer + ".mlp.down_proj", {c.width, c.hidden}, c.mlp_bias);
  }
  add("model.norm", {c.width});
  if (!c.tied) add("lm_head", {c.vocabulary, c.width});
  return all;
}

// Older versions of transformers saved these constants too.
bool IsBuffer(const std::string& name) {
  return name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias") ||
         name.ends_with(".rotary_emb.inv_freq");
}

// A model that was saved without its head has no "transformer." or "model." before its names.
auto FindWeight(weights::File& file, const std::string& name) {
  const auto found = file.arrays.find(name);
  return found != file.arrays.end() ? found : file.arrays.find(name.substr(name.find('.') + 1));
}

// A file may have a tied matrix under either of its names, or under both.
absl::Status KeepOneOfTied(const std::string& embedding, weights::File& file) {
  auto head = file.arrays.extract(kHead);
  if (!head) return absl::OkStatus();
  const auto twin = FindWeight(file, embedding);
  if (twin == file.arrays.end()) {
    file.arrays[embedding] = std::move(head.mapped());
  } else if (twin->second.bytes != head.mapped().bytes) {
    return Invalid("\"", kHead, "\" differs from \"", twin->first,
                   "\", though config.json ties them; set tie_word_embeddings to false");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<WeightName> WeightsOf(const Config& config) {
  return config.family == Family::kGpt2 ? Gpt2Weights(config) : LlamaWeights(config);
}

weights::Array Transposed(const weights::Array& matrix) {
  const std::int64_t rows = matrix.shape.at(0);
  const std::int64_t columns = matrix.shape.at(1);
  const std::int64_t size = weights::InfoOf(matrix.type).bytes;
  weights::Array result{matrix.type, {columns, rows}, matrix.bytes};
  // A band of rows at a time, so that both arrays are used by whole cache lines.
  constexpr std::int64_t kBand = 32;
  for (std::int64_t first = 0; first < rows && !matrix.bytes.empty(); first += kBand) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = first; row < std::min(first + kBand, rows); ++row)
        std::memcpy(&result.bytes[(column * rows + row) * size],
                    &matrix.bytes[(row * columns + column) * size], size);
    }
  }
  return result;
}

absl::StatusOr<weights::File> FromHuggingFace(const Config& config, weights::File theirs) {
  const std::vector<WeightName> names = WeightsOf(config);
  if (config.tied) UELU_RETURN_IF_ERROR(KeepOneOfTied(names.front().theirs, theirs));
  weights::File ours;
  for (const WeightName& name : names) {
    const auto found = FindWeight(theirs, name.theirs);
    if (found == theirs.arrays.end())
      return Invalid("it lacks the weight \"", name.theirs, "\", which config.json calls for");
    weights::Array& array = found->second;
    if (array.shape != name.shape) {
      return Invalid("\"", found->first, "\" has the shape [", absl::StrJoin(array.shape, ", "),
                     "], but config.json calls for [", absl::StrJoin(name.shape, ", "), "]");
    }
    if (const auto& type = weights::InfoOf(array.type).safetensors_name;
        type.find('F') == std::string_view::npos)
      return Invalid("\"", found->first, "\" has the type ", type, ", and is not floating-point");
    ours.arrays[name.ours] = name.transposed ? Transposed(array) : std::move(array);
    theirs.arrays.erase(found);
  }
  for (const auto& [name, array] : theirs.arrays) {
    if (!IsBuffer(name))
      return Invalid("it has the weight \"", name, "\", for which config.json has no place");
  }
  return ours;
}

}  // namespace uelu::huggingface
