#include "plugins/experiments/data/catalog.hpp"

namespace uelu::data {
namespace {

TextDataset TinyShakespeare() {
  const RemoteFile input{"tinyshakespeare", "input.txt",
                         "https://raw.githubusercontent.com/karpathy/char-rnn/"
                         "6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/",
                         1'115'394,
                         "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed"};
  return {.name = "tinyshakespeare",
          .title = "Tiny Shakespeare",
          .layout = Layout::kByContent,
          .train = {{input}, {"input.txt", "*shakespeare*.txt"}, input.sha256},
          .validation = {}};
}

TextDataset TinyStories() {
  const auto file = [](const char* name, std::int64_t bytes, const char* sha256) {
    return RemoteFile{"tinystories", name,
                      "https://huggingface.co/datasets/roneneldan/TinyStories/resolve/"
                      "f54c09fd23315a6f9c86f9dc80f725de7d8f9c64/data/",
                      bytes, sha256};
  };
  return {.name = "tinystories",
          .title = "TinyStories",
          .layout = Layout::kDocuments,
          .train = {{file("train-00000-of-00004-2d5a1467fff1081b.parquet", 248'731'111,
                          "77cf780cebe52b6e83e3a2ac84bc56d8059363113e41d17a023f1d8b2ed0fc0b"),
                     file("train-00001-of-00004-5852b56a2bd28fd9.parquet", 248'171'980,
                          "e2f173a6dcc2b5895183e8ad376e115bd5c06764eb0cfc01ce1add156b2d017f"),
                     file("train-00002-of-00004-a26307300439e943.parquet", 245'894'874,
                          "cac73cd1a0973a7fccde022a5a5c78f8ba58ea6849541835c58e7c5fc747f2ef"),
                     file("train-00003-of-00004-d243063613e5a057.parquet", 247'988'350,
                          "862514ae75723ddd339337f1ef7617b88f82290dcddd57445e1d38d257ca7891")},
                    {"*train*.parquet", "*train*.txt", "*train*.jsonl"}},
          .validation = {{file("validation-00000-of-00001-869c898b519ad725.parquet", 9'989'127,
                               "33406a6206554cfc279c29c11f4df51528af487aa1a602b075566fc83c49dcab")},
                         {"*valid*.parquet", "*valid*.txt", "*valid*.jsonl"}}};
}

TextDataset WikiText2() {
  const auto file = [](const char* name, std::int64_t bytes, const char* sha256) {
    return RemoteFile{"wikitext-2-raw", name,
                      "https://huggingface.co/datasets/Salesforce/wikitext/resolve/"
                      "b08601e04326c79dfdd32d625aee71d232d685c3/wikitext-2-raw-v1/",
                      bytes, sha256};
  };
  return {.name = "wikitext2",
          .title = "WikiText-2",
          .layout = Layout::kWikiText,
          .train = {{file("train-00000-of-00001.parquet", 6'357'543,
                          "e83889baabc497075506f91975be5fac0d45c5290b6b20582c8cd1e853d0c9f7")},
                    {"*train*.parquet", "wiki.train.raw"}},
          .validation = {{file("validation-00000-of-00001.parquet", 657'209,
                               "204929b7ff9d6184953f867dedb860e40aa69c078fc1e54b3baaa8fb28511c4c")},
                         {"*valid*.parquet", "wiki.valid.raw"},
                         "93abc2e0cd803097893a176fd0de13e75c77a1414c5e64af7bbcf705068938c5"}};
}

}  // namespace

const RemoteFile& CifarArchive() {
  static const RemoteFile kArchive{
      "cifar-100-binary", "cifar-100-binary.tar.gz", "https://www.cs.toronto.edu/~kriz/",
      168'513'733, "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"};
  return kArchive;
}

const std::vector<TextDataset>& TextDatasets() {
  static const std::vector<TextDataset> kDatasets = {TinyShakespeare(), TinyStories(), WikiText2()};
  return kDatasets;
}

}  // namespace uelu::data
