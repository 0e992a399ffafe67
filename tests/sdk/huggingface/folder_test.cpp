#include "sdk/huggingface/folder.hpp"

#include <gmock/gmock.h>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/huggingface/activations.hpp"
#include "sdk/huggingface/weight_names.hpp"
#include "sdk/weights/safetensors.hpp"
#include "tests/support/places.hpp"
#include "tests/support/recording_host.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::huggingface {
namespace {

using ::testing::HasSubstr;
using testing::kInvalid;
using testing::StatusIs;

absl::StatusOr<Config> ConfigWith(const char* type, const std::string& fields) {
  Json json = Json::parse("{" + fields + "}");
  json["model_type"] = type;
  return ParseConfig(json);
}

TEST(HuggingFaceConfig, WhatWeCannotComputeIsRefusedByItsFieldsName) {
  for (const auto& [type, fields, message] : std::vector<std::array<const char*, 3>>{
           {"mistral", "", R"(model_type is "mistral")"},
           {"gpt2", R"("scale_attn_weights": false)", "scale_attn_weights is false"},
           {"gpt2", R"("scale_attn_by_inverse_layer_idx": true)",
            "scale_attn_by_inverse_layer_idx"},
           {"gpt2", R"("add_cross_attention": true)", "add_cross_attention is true"},
           {"gpt2", R"("activation_function": "prelu")", R"(activation_function is "prelu")"},
           {"gpt2", R"("n_head": 7)", "n_head is 7"},
           {"gpt2", R"("n_layer": "6")", "n_layer is \"6\", but must be a whole number"},
           {"gpt2", R"("n_layer": 18446744073709551615)", "n_layer is 18446744073709551615"},
           {"llama", R"("quantization_config": {"bits": 4})", "quantization_config is"},
           {"llama", R"("auto_map": {})", "auto_map is"},
           {"llama", R"("num_key_value_heads": 5)", "num_key_value_heads is 5"},
           {"llama", R"("head_dim": 7)", "head_dim is 7"},
           {"llama", R"("rms_norm_eps": -1)", "rms_norm_eps is -1"},
           {"llama", R"("partial_rotary_factor": 0.5)", "partial_rotary_factor is 0.5"},
           {"llama", R"("rope_scaling": {"type": "dynamic"})", R"(rope_scaling.type is "dynamic")"},
           {"llama", R"("rope_scaling": {"type": "linear"})", "rope_scaling.factor is missing"}}) {
    EXPECT_THAT(ConfigWith(type, fields), StatusIs(kInvalid, HasSubstr(message)));
  }
}

TEST(HuggingFaceConfig, TheRotaryBaseIsReadWhereEitherVersionOfTransformersPutsIt) {
  EXPECT_EQ(
      OrThrow(ConfigWith("llama", R"("rope_theta": 5e5, "rope_scaling": null)")).rope.rope_theta,
      5e5);
  EXPECT_EQ(
      OrThrow(ConfigWith("llama", R"("rope_parameters": {"rope_theta": 5e5})")).rope.rope_theta,
      5e5);
  EXPECT_EQ(OrThrow(ConfigWith("llama", "")).rope.rope_theta, 1e4);
}

TEST(HuggingFaceActivations, AreTheCataloguesOfTheSameMeaning) {
  for (const auto& [ours, theirs] :
       std::map<std::string, std::string>{{"gelu", "gelu"},
                                          {"gelu_tanh", "gelu_new"},
                                          {"gelu_10", "gelu_10"},
                                          {"quick_gelu", "quick_gelu"},
                                          {"swiglu", "silu"},
                                          {"reglu", "relu"},
                                          {"squared_relu", "relu2"},
                                          {"relu6", "relu6"},
                                          {"leaky_relu", "leaky_relu"},
                                          {"hardswish", "hardswish"},
                                          {"mish", "mish"},
                                          {"laplace", "laplace"},
                                          {"sqrtsoftplus", "sqrtsoftplus"},
                                          {"sigmoid", "sigmoid"},
                                          {"tanh", "tanh"},
                                          {"identity", "linear"},
                                          {"uelu", ""},
                                          {"prelu", ""},
                                          {"drelu", ""}}) {
    EXPECT_EQ(NameOfActivation(testing::ShippedActivations().at(ours).formula), theirs) << ours;
  }
}

class HuggingFaceFolder : public ::testing::Test {
 protected:
  HuggingFaceFolder() {
    std::filesystem::copy(testing::SourceDir() / "tests/e2e/cases/llama/gqa", dir.path());
    file = OrThrow(weights::ReadSafetensors(dir / "model.safetensors"));
  }

  absl::StatusOr<Folder> SaveAndOpen() const {
    OrThrow(weights::Write(dir / "model.safetensors", file));
    return Folder::Open(dir.path());
  }

  testing::ScratchDir dir;
  weights::File file;
};

TEST_F(HuggingFaceFolder, AWeightThatDisagreesWithTheConfigurationIsNamed) {
  file.arrays["model.layers.0.self_attn.rotary_emb.inv_freq"] = file.arrays["model.norm.weight"];
  EXPECT_THAT(SaveAndOpen(), testing::IsOk());
  file.arrays["score.weight"] = file.arrays["model.norm.weight"];
  EXPECT_THAT(SaveAndOpen(), StatusIs(kInvalid, HasSubstr("it has the weight \"score.weight\"")));
  file.arrays["model.norm.weight"].type = weights::Type::kI32;
  EXPECT_THAT(SaveAndOpen(), StatusIs(kInvalid, HasSubstr("has the type I32")));
  file.arrays["model.norm.weight"].shape = {2, 8};
  EXPECT_THAT(SaveAndOpen(),
              StatusIs(kInvalid, HasSubstr("[2, 8], but config.json calls for [16]")));
  file.arrays.erase("model.norm.weight");
  EXPECT_THAT(SaveAndOpen(),
              StatusIs(kInvalid, HasSubstr("lacks the weight \"model.norm.weight\"")));
}

TEST_F(HuggingFaceFolder, ATiedMatrixMayHaveEitherNameButNotTwoValues) {
  Config config = OrThrow(Folder::Open(dir.path())).config;
  config.tied = true;
  const weights::Array tokens = file.arrays.at("model.embed_tokens.weight");
  file.arrays["lm_head.weight"] = tokens;
  file.arrays["model.embed_tokens.weight"].bytes[0] ^= 1;
  EXPECT_THAT(FromHuggingFace(config, file), StatusIs(kInvalid, HasSubstr("tie_word_embeddings")));
  file.arrays.erase("model.embed_tokens.weight");
  EXPECT_EQ(OrThrow(FromHuggingFace(config, file)).arrays.at("model.embed_tokens.weight").bytes,
            tokens.bytes);
}

TEST_F(HuggingFaceFolder, AMissingShardOrACutFileIsNamed) {
  std::filesystem::rename(dir / "model.safetensors", dir / "one.safetensors");
  EXPECT_THAT(Folder::Open(dir / "one.safetensors"), testing::IsOk());
  EXPECT_THAT(Folder::Open(dir.path()),
              StatusIs(absl::StatusCode::kNotFound, HasSubstr("has no model.safetensors")));
  dir.Write("model.safetensors.index.json",
            R"({"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}})");
  EXPECT_THAT(
      Folder::Open(dir.path()),
      StatusIs(absl::StatusCode::kNotFound, HasSubstr("\"two.safetensors\", which is missing")));
  dir.Write("two.safetensors", OrThrow(ReadFile(dir / "one.safetensors")).substr(0, 5000));
  EXPECT_THAT(Folder::Open(dir.path()),
              StatusIs(kInvalid, HasSubstr("two.safetensors: it has 5000 bytes")));
}

TEST_F(HuggingFaceFolder, TheDigestFollowsTheConfigurationsMeaningAndNotItsForm) {
  const auto digest = [this] { return OrThrow(OrThrow(Folder::Open(dir.path())).Digest()); };
  const std::string first = digest();
  Json config = Json::parse(OrThrow(ReadFile(dir / "config.json")));
  config["_name_or_path"] = "/home/someone/model";
  dir.Write("config.json", "\xEF\xBB\xBF" + config.dump() + "\r\n");
  EXPECT_EQ(digest(), first);
  config["rms_norm_eps"] = 0.5;
  dir.Write("config.json", config.dump());
  EXPECT_NE(digest(), first);
}

}  // namespace
}  // namespace uelu::huggingface
