#include "plugins/experiments/data/tokens/encoding.hpp"

#include <absl/strings/str_cat.h>

#include <array>
#include <filesystem>
#include <functional>
#include <span>
#include <utility>

#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/raw_values.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

constexpr char32_t kCodePoints = 0x110000;

using TextEncoder = std::function<absl::Status(const TextSource&, IdWriter)>;

// Visits the text's code points, a block of them at a time. The visitor may change them.
absl::Status ForEachCodePointBlock(const TextSource& text, const Progress& progress,
                                   absl::FunctionRef<absl::Status(std::span<TokenId>)> visit) {
  constexpr std::size_t kBlockBytes = 1 << 20;
  std::vector<TokenId> code_points;
  for (std::size_t offset = 0, used = 0; offset < text.size; offset += used) {
    UELU_ASSIGN_OR_RETURN(const std::string block, text.read(offset, kBlockBytes));
    code_points.clear();
    for (used = 0; used < block.size();) {
      if (static_cast<unsigned char>(block[used]) < 0x80) {
        code_points.push_back(static_cast<unsigned char>(block[used++]));
      } else if (const std::optional<char32_t> code_point = NextCodePoint(block, used)) {
        code_points.push_back(static_cast<TokenId>(*code_point));
      } else {
        break;  // the block ends within a character
      }
    }
    if (used == 0) return absl::InternalError("the joined text is not UTF-8");
    UELU_RETURN_IF_ERROR(visit(code_points));
    if (offset > 0) UELU_RETURN_IF_ERROR(progress(offset, text.size));
  }
  return absl::OkStatus();
}

// The vocabulary is the sorted distinct code points of all the texts.
absl::StatusOr<TextEncoder> NumberCharacters(const Corpus& corpus, const Host& host,
                                             Tokenizer& tokenizer) {
  std::vector<TokenId> ids(kCodePoints, -1);
  const auto mark = [&ids](std::span<TokenId> code_points) {
    for (const TokenId code_point : code_points) ids[code_point] = 0;
    return absl::OkStatus();
  };
  for (const TextSource& text : corpus.Texts())
    UELU_RETURN_IF_ERROR(
        ForEachCodePointBlock(text, ProgressTo(host, "find the characters", "byte"), mark));
  for (char32_t code_point = 0; code_point < kCodePoints; ++code_point) {
    if (ids[code_point] < 0) continue;
    ids[code_point] = static_cast<TokenId>(tokenizer.token_bytes.size());
    const std::size_t before = tokenizer.alphabet.size();
    AppendCodePoint(code_point, tokenizer.alphabet);
    tokenizer.token_bytes.push_back(static_cast<std::int32_t>(tokenizer.alphabet.size() - before));
  }
  return [ids = std::move(ids), progress = ProgressTo(host, "encode the text", "byte")](
             const TextSource& text, IdWriter write) {
    return ForEachCodePointBlock(text, progress, [&](std::span<TokenId> tokens) {
      for (TokenId& token : tokens) token = ids[token];
      return write(tokens);
    });
  };
}

absl::StatusOr<TextEncoder> ReadyBpe(const Corpus& corpus, const Encoding& encoding, int threads,
                                     const Host& host, Tokenizer& tokenizer) {
  UELU_ASSIGN_OR_RETURN(Bpe bpe, encoding.given
                                     ? *encoding.given
                                     : TrainBpe(corpus.train, encoding.vocabulary_to_train, threads,
                                                ProgressTo(host, "train the tokenizer", "byte")));
  tokenizer = Tokenizer::Of(bpe);
  return [bpe = std::move(bpe), threads, progress = ProgressTo(host, "encode the text", "byte")](
             const TextSource& text, IdWriter write) {
    return Encode(bpe, text, threads, write, progress);
  };
}

template <typename Stored>
absl::Status AppendAs(std::span<const TokenId> ids, ScratchFile& file) {
  return file.Append(RawBytesOf(std::vector<Stored>(ids.begin(), ids.end())));
}

}  // namespace

absl::StatusOr<Encoding> Encoding::OfSetting(const std::string& setting) {
  if (setting == "char") return Encoding{};
  if (setting == "bpe8k") return Encoding{8000};
  if (setting == "bpe16k") return Encoding{16000};

  absl::StatusOr<Bpe> bpe = ReadTokenizer(setting);
  if (absl::IsNotFound(bpe.status()) && !std::filesystem::is_directory(setting)) {
    const std::string typed = std::filesystem::path(setting).filename();
    return NotFound("encoding must be a keyword or the path of a tokenizer.json or its folder, ",
                    "and there is no ", setting,
                    typed == "gpt2" ? "; give the path of GPT-2's tokenizer.json"
                                    : Suggestion(typed, Keywords()));
  }
  UELU_RETURN_IF_ERROR(bpe.status());
  return Encoding{0, *std::move(bpe)};
}

std::string Encoding::Key() const {
  return Sha256Of(absl::StrCat(vocabulary_to_train, " ", given ? ToJson(*given) : ""));
}

Tokenizer Tokenizer::Of(const Bpe& bpe) {
  Tokenizer tokenizer{{}, ToJson(bpe)};
  for (const std::string& token : bpe.tokens)
    tokenizer.token_bytes.push_back(static_cast<std::int32_t>(token.size()));
  return tokenizer;
}

absl::StatusOr<Tokenised> Tokenise(const Corpus& corpus, const Encoding& encoding, int threads,
                                   const Host& host, ScratchFile& ids) {
  Tokenised result;
  UELU_ASSIGN_OR_RETURN(const TextEncoder encode,
                        encoding.given || encoding.vocabulary_to_train > 0
                            ? ReadyBpe(corpus, encoding, threads, host, result.tokenizer)
                            : NumberCharacters(corpus, host, result.tokenizer));
  const auto write = [&](std::span<const TokenId> part) {
    result.counts.back() += std::ssize(part);
    return result.IdBytes() == 2 ? AppendAs<std::uint16_t>(part, ids)
                                 : AppendAs<std::uint32_t>(part, ids);
  };
  for (const TextSource& text : corpus.Texts()) {
    result.counts.push_back(0);
    if (text.size > 0) UELU_RETURN_IF_ERROR(encode(text, write));
  }
  UELU_RETURN_IF_ERROR(ids.Flush());
  return result;
}

}  // namespace uelu::data
