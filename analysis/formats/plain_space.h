// Turns a capture of any form into a plain XSpace, which is all that the decoder reads.
#pragma once

#include <array>
#include <memory>

#include "analysis/formats/gzip.h"
#include "analysis/trace/file.h"
#include "analysis/trace/job.h"

namespace hangar {

constexpr int64_t kMaxFileBytes = int64_t{32} << 30;

// How files are named. Each may follow ".xplane", and be followed by ".gz".
constexpr auto kFormSuffixes = std::to_array<string_view>({".pb", ".riegeli", ".cpb"});

struct UnpackOptions {
  // Keeps what is readable of a damaged file, in place of refusing it.
  bool allow_partial = false;
  // A folder for nameless files.
  std::string scratch;
};

// The form is told by content: plain, gzip, Riegeli records that are each an
// XSpace, or a `.cpb`; the last two may be gzipped as well.
class PlainSpace {
 public:
  // Borrows `input`. Throws INVALID_ARGUMENT, UNIMPLEMENTED or RESOURCE_EXHAUSTED.
  PlainSpace(const MappedFile& input, const UnpackOptions& options, const Job& job);

  const MappedFile& input() const { return input_; }
  // The input itself, if that is plain.
  const MappedFile& file() const { return made_ != nullptr ? made_->mapping : input_; }
  // The file that it made. Null if it made none.
  std::shared_ptr<const File> made_file() const { return made_ != nullptr ? made_->file : nullptr; }
  // How a file of the input's form is named, such as ".xplane.pb.gz".
  std::string suffix() const {
    return absl::StrCat(".xplane", form_, IsGzip(input_.bytes()) ? ".gz" : "");
  }
  // What was left out, in words. Empty if nothing was.
  const std::string& loss() const { return loss_; }

 private:
  struct Made {
    explicit Made(std::shared_ptr<const File> made)
        : file(std::move(made)), mapping(*file, /*bounded=*/true) {}

    std::shared_ptr<const File> file;
    MappedFile mapping;
  };

  // Puts what `write` makes of the current file in its place.
  template <typename Write>
  void Replace(Write write);
  void UnpackRiegeli();
  void Accept(string_view form, const std::optional<Damage>& damage);

  const MappedFile& input_;
  const UnpackOptions& options_;
  const Job& job_;
  int64_t limit_bytes_;
  std::unique_ptr<Made> made_;
  string_view form_ = ".pb";
  std::string loss_;
};

}  // namespace hangar
