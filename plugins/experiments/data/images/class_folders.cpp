// Finding the splits and classes in a tree of folders.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <iterator>
#include <span>

#include "plugins/experiments/data/images/listing.hpp"
#include "plugins/experiments/data/images/splits.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr std::size_t kFoldersShown = 5;

using FolderNames = std::vector<std::string>;  // sorted

FolderNames NamesInBoth(const FolderNames& first, const FolderNames& second) {
  FolderNames both;
  std::ranges::set_intersection(first, second, std::back_inserter(both));
  return both;
}

std::size_t CountOfRole(const FolderTree& folder, SplitRole role) {
  return std::ranges::count(folder.subfolders, role,
                            [](const FolderTree& each) { return SplitRoleOf(each.name); });
}

bool HasTrainingAndTest(const FolderTree& folder) {
  return CountOfRole(folder, SplitRole::kTrain) > 0 &&
         CountOfRole(folder, SplitRole::kTest) + CountOfRole(folder, SplitRole::kValidation) > 0;
}

// An archive often unpacks into a folder of its own, as in seg_train/seg_train/forest. This goes
// down through such wrappers, but not into a folder of one of the `classes`.
const FolderTree& Unwrapped(const FolderTree& folder, std::span<const std::string> classes = {}) {
  const FolderTree* inner = &folder;
  while (inner->subfolders.size() == 1) {
    const FolderTree& only = inner->subfolders.front();
    if (only.subfolders.empty() || std::ranges::binary_search(classes, only.name)) break;
    inner = &only;
  }
  return *inner;
}

// Advice to append to an error, for a user who does mean the subfolders of `folder` as the classes.
std::string HowToTakeAsClasses(const FolderTree& folder) {
  return absl::StrCat(". If the subfolders of ", folder.path.string(),
                      " are the classes, set image_dir to it and image_layout to \"classes\"");
}

// The same advice for a training folder. It keeps image_dir, so that the test set is not lost.
std::string HowToTakeAsSplits(const FolderTree& train) {
  return absl::StrCat(". If the subfolders of ", train.path.string(),
                      " are the classes, set image_layout to \"splits\", which reads train/CLASS "
                      "and test/CLASS of image_dir as they are");
}

absl::Status CheckHoldsNoCopy(const FolderTree& folder) {
  const auto names_in = [](const FolderTree& parent) {
    FolderNames names = parent.SubfolderNames();
    for (std::string& name : names) absl::AsciiStrToLower(&name);
    std::ranges::sort(names);
    return names;
  };
  const FolderNames classes = names_in(folder);
  for (const FolderTree& subfolder : folder.subfolders) {
    const FolderNames repeated = NamesInBoth(classes, names_in(Unwrapped(subfolder)));
    if (repeated.size() < 2) continue;
    return Invalid(subfolder.path.string(), " has the same folders as are beside it (",
                   FirstFew(repeated, kFoldersShown),
                   "), so it seems to be a copy; remove it, or set image_dir to it");
  }
  return absl::OkStatus();
}

// Refuses subfolders whose names suggest splits, and not classes. A lone "train" is allowed, since
// it may be the vehicle, and so is a lone "valid", which may be the opposite of "invalid".
absl::Status CheckNamesAreOfClasses(const FolderTree& folder) {
  FolderNames splits;
  int plain = 0;
  bool has_held_out = false;
  for (const std::string& name : folder.SubfolderNames()) {
    const std::string lower = absl::AsciiStrToLower(name);
    if (lower == "images" || lower == "imgs" || lower == "jpegimages") {
      return Invalid((folder.path / name).string(), " is not named as a class, so the folders ",
                     "beside it may hold masks or labels; sort the images into class folders");
    }
    const SplitRole role = SplitRoleOf(name);
    if (role == SplitRole::kNone) continue;
    splits.push_back(name);
    if (!IsPlainSplitName(name)) continue;
    ++plain;
    has_held_out |=
        role == SplitRole::kTest || (role == SplitRole::kValidation && lower != "valid");
  }
  const bool are_most = splits.size() >= 2 && 2 * splits.size() >= folder.subfolders.size();
  if (!are_most && plain < 2 && !has_held_out) return absl::OkStatus();
  return Invalid(FirstFew(splits, kFoldersShown),
                 splits.size() == 1 ? " is named as a split" : " are named as splits",
                 ", where classes should be; sort the images into train/CLASS and test/CLASS");
}

// Refuses a folder whose subfolders could as well be copies, splits, or each a dataset of its own.
absl::Status CheckSubfoldersAreClasses(const FolderTree& folder) {
  UELU_RETURN_IF_ERROR(CheckHoldsNoCopy(folder));
  UELU_RETURN_IF_ERROR(CheckNamesAreOfClasses(folder));
  std::vector<const FolderTree*> nested;
  for (const FolderTree& subfolder : folder.subfolders) {
    const FolderTree& inner = Unwrapped(subfolder);
    if (inner.subfolders.size() >= 2) nested.push_back(&inner);
  }
  for (const FolderTree* inner : nested) {
    const FolderNames names = inner->SubfolderNames();
    const bool repeats_the_first =
        inner != nested.front() && NamesInBoth(names, nested.front()->SubfolderNames()).size() >= 2;
    const bool stands_alone = nested.size() == 1 && names.size() >= folder.subfolders.size();
    if (!repeats_the_first && !stands_alone && !HasTrainingAndTest(*inner)) continue;
    return Invalid(inner->path.string(), " could be a class, or a dataset of ",
                   FirstFew(names, kFoldersShown), "; for the dataset, set image_dir to it");
  }
  return absl::OkStatus();
}

// Refuses a folder that seems to be a labelled test set, though it has none of the `classes`.
absl::Status CheckIsUnlabelled(const FolderTree& split, const FolderNames& classes) {
  const FolderNames names = split.SubfolderNames();
  const auto is_class = [&](const std::string& name) {
    return absl::EqualsIgnoreCase(name, names.front());
  };
  if (names.empty() || (names.size() == 1 && std::ranges::none_of(classes, is_class)))
    return absl::OkStatus();
  return Invalid(split.path.string(), " has the folders ", FirstFew(names, kFoldersShown),
                 ", but the training classes are ", FirstFew(classes, kFoldersShown),
                 "; name them alike, or set image_layout to \"splits\" to pass over it");
}

struct SplitFolders {
  const FolderTree* train;  // each has a subfolder for each class
  const FolderTree* test = nullptr;
};

absl::StatusOr<SplitFolders> FindSplitFolders(const FolderTree& folder,
                                              std::vector<std::string>& notices) {
  // A folder named "train" that holds only images is a class, such as that of railway trains.
  std::vector<SplitCandidate> candidates;
  for (const FolderTree& each : folder.subfolders)
    candidates.push_back({each.name, each.path, Unwrapped(each).subfolders.size() >= 2});
  UELU_ASSIGN_OR_RETURN(const std::optional<std::size_t> chosen, ChooseTrainingSplit(candidates));
  if (!chosen) {
    if (const absl::Status status = CheckSubfoldersAreClasses(folder); !status.ok())
      return Invalid(status.message(), HowToTakeAsClasses(folder));
    return SplitFolders{&folder};
  }

  const FolderTree& train = Unwrapped(folder.subfolders[*chosen]);
  if (const absl::Status status = CheckSubfoldersAreClasses(train); !status.ok())
    return Invalid(status.message(), HowToTakeAsSplits(train));
  const FolderNames classes = train.SubfolderNames();
  std::vector<const FolderTree*> others;
  candidates.clear();
  for (const FolderTree& each : folder.subfolders) {
    if (&each == &folder.subfolders[*chosen]) continue;
    others.push_back(&Unwrapped(each, classes));
    candidates.push_back(
        {each.name, each.path, !NamesInBoth(classes, others.back()->SubfolderNames()).empty()});
  }
  const auto is_split = [](const SplitCandidate& other) {
    return other.is_labelled || SplitRoleOf(other.name) != SplitRole::kNone;
  };
  if (std::ranges::count_if(candidates, is_split) * 4 < std::ssize(candidates)) {
    return Invalid(train.path.string(), " could be a class, or the training set of ",
                   FirstFew(classes, kFoldersShown), "; for that set, set image_dir to it",
                   HowToTakeAsClasses(folder));
  }
  UELU_ASSIGN_OR_RETURN(const std::optional<std::size_t> test,
                        ChooseTestSplit(candidates, notices));
  const SplitRole tested = test ? SplitRoleOf(candidates[*test].name) : SplitRole::kNone;
  for (std::size_t i = 0; i < candidates.size() && tested != SplitRole::kTest; ++i) {
    const SplitRole role = SplitRoleOf(candidates[i].name);
    const bool would_be_tested =
        role == SplitRole::kTest || (role == SplitRole::kValidation && !test);
    if (would_be_tested && !candidates[i].is_labelled)
      UELU_RETURN_IF_ERROR(CheckIsUnlabelled(*others[i], classes));
  }
  return SplitFolders{&train, test ? others[*test] : nullptr};
}

// For image_layout = "splits". Only exact names such as "train" and "test" count, no wrapper folder
// is skipped, and the class folders are not checked for ambiguity.
absl::StatusOr<SplitFolders> TakeSplitFolders(const FolderTree& root,
                                              std::vector<std::string>& notices) {
  const auto train = std::ranges::find_if(root.subfolders, [](const FolderTree& each) {
    return IsPlainSplitName(each.name) && SplitRoleOf(each.name) == SplitRole::kTrain;
  });
  if (train == root.subfolders.end())
    return Invalid(root.path.string(),
                   " has no folder named train, as image_layout \"splits\" needs");
  std::vector<const FolderTree*> others;
  std::vector<SplitCandidate> candidates;
  for (const FolderTree& each : root.subfolders) {
    if (&each == &*train) continue;
    if (!IsPlainSplitName(each.name)) {
      notices.push_back(absl::StrCat("passing over ", each.path.string(),
                                     ", whose name is not just that of a split, such as \"test\""));
      continue;
    }
    others.push_back(&each);
    candidates.push_back({each.name, each.path,
                          !NamesInBoth(train->SubfolderNames(), each.SubfolderNames()).empty()});
  }
  UELU_ASSIGN_OR_RETURN(const std::optional<std::size_t> test,
                        ChooseTestSplit(candidates, notices));
  return SplitFolders{&*train, test ? others[*test] : nullptr};
}

absl::Status AddClassFolders(const FolderTree& split, EntriesByLabel& entries,
                             ImageListing& listing) {
  for (const FolderTree& folder : split.subfolders) {
    const auto name = std::ranges::lower_bound(listing.classes, folder.name);
    if (name == listing.classes.end() || *name != folder.name) {
      return Invalid(folder.path.string(),
                     " is a class that has no training images; add some, or remove it");
    }
    std::vector<ImageEntry>& own = entries[static_cast<int>(name - listing.classes.begin())];
    std::size_t file = listing.files.size();
    folder.AppendImagesTo(listing.files);
    while (file < listing.files.size()) own.push_back({file++});
  }
  return absl::OkStatus();
}

// Adds notices of the loose images and the imageless folders on the way down to each split's
// classes.
void NoticeWhatIsInNoClass(const FolderTree& folder, const SplitFolders& splits,
                           std::vector<std::string>& notices) {
  const auto leads_to = [&](const FolderTree* split) {
    return split != nullptr &&
           std::ranges::mismatch(folder.path, split->path).in1 == folder.path.end();
  };
  if (!leads_to(splits.train) && !leads_to(splits.test)) return;
  if (!folder.imageless.empty()) {
    notices.push_back(absl::StrCat(
        "passing over folders of ", folder.path.string(),
        " that have no images: ", FirstFew(folder.imageless, folder.imageless.size())));
  }
  if (!folder.images.empty()) {
    notices.push_back(absl::StrCat("passing over images that are in no class: ",
                                   folder.path.string(), "/", FirstFew(folder.images, 1)));
  }
  for (const FolderTree& subfolder : folder.subfolders)
    NoticeWhatIsInNoClass(subfolder, splits, notices);
}

absl::Status TooFewClasses(const FolderTree& folder) {
  return Invalid(
      folder.path.string(),
      " needs a subfolder of images for each of at least two classes. It has ",
      folder.subfolders.empty() ? "none" : "only " + folder.subfolders.front().name,
      folder.images.empty() ? "" : absl::StrCat("; ", folder.images.size(), " images are in none"),
      folder.imageless.empty() ? "" : "; there are no images in ",
      FirstFew(folder.imageless, kFoldersShown));
}

}  // namespace

absl::StatusOr<ImageListing> ListClassFolders(const FolderTree& root, const Settings& settings) {
  ImageListing listing;
  SplitFolders splits{&root};
  if (settings.Text("image_layout") == "auto") {
    UELU_ASSIGN_OR_RETURN(splits, FindSplitFolders(Unwrapped(root), listing.notices));
  } else if (settings.Text("image_layout") == "splits") {
    UELU_ASSIGN_OR_RETURN(splits, TakeSplitFolders(root, listing.notices));
  }
  listing.classes = splits.train->SubfolderNames();
  if (listing.classes.size() < 2) return TooFewClasses(*splits.train);
  UELU_RETURN_IF_ERROR(AddClassFolders(*splits.train, listing.train, listing));
  if (splits.test != nullptr)
    UELU_RETURN_IF_ERROR(AddClassFolders(*splits.test, listing.test, listing));
  if (splits.train != &root)
    listing.notices.push_back("the classes are the folders in " + splits.train->path.string());

  NoticeWhatIsInNoClass(root, splits, listing.notices);
  if (!root.other_files.empty()) {
    listing.notices.push_back("passing over files that are not named as images: " +
                              FirstFew(root.other_files, kFoldersShown));
  }
  return listing;
}

}  // namespace uelu::data
