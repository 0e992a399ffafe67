// A corpus's joined text, kept on disk while it is split, fingerprinted and tokenised.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_SPOOL_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_SPOOL_HPP_

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>
#include <uelu/host.hpp>
#include <uelu/request.hpp>

#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/scratch_file.hpp"
#include "plugins/experiments/data/text/text_source.hpp"

namespace uelu::data {

class Spool {
 public:
  // Creates a temporary file in the data folder or, if that is read-only, in TMPDIR.
  Spool(const Request& request, const Host& host);

  // Returns false after a write error or an interruption, which Finish then returns. A reader with
  // nothing to add for a while passes an empty text, to check for an interruption.
  bool Append(std::string_view text);
  // The file lasts as long as the result does.
  absl::StatusOr<TextSource> Finish();

  bool is_blank() const { return is_blank_; }

 private:
  std::shared_ptr<ScratchFile> file_;
  Progress progress_;
  absl::Status status_;
  bool is_blank_ = true;
  std::size_t unreported_ = 0;  // the work since the last report of progress, in bytes
};

// The SHA-256 of the text.
absl::StatusOr<std::string> DigestOf(const TextSource& text, const Progress& progress = NoProgress);

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TEXT_SPOOL_HPP_
