// A file in a container, or one that has been deleted, is out of a report's
// reach once its process has gone. If a sample touches such a file, a copy goes
// to PROFILE.files/BUILD-ID/NAME, and the profile gives that path. A perf map
// from another /tmp, or under another id, goes to PROFILE.files/perf-PID.map.
#ifndef FPCHAIN_TOOLS_RECORD_SAVEDFILES_H
#define FPCHAIN_TOOLS_RECORD_SAVEDFILES_H

#include "record/Tasks.h"

#include <filesystem>
#include <future>
#include <set>

namespace fpchain::record {

class SavedFiles {
public:
  explicit SavedFiles(const std::string &Profile);

  /// The path at which a report will find the region's file.
  std::string nameFor(const process::Region &R);
  /// Starts to save those that the stack needs.
  void notice(const Process &P, const Stack &S);
  /// Waits for the copies, and warns of any that failed.
  void finish();

  /// The files that samples have touched, and that are where they were.
  std::set<std::string> InPlace;

private:
  void findPerfMap(const Process &P);
  void savePerfMaps();

  std::filesystem::path Folder;
  /// Where each belongs that no sample has touched.
  std::map<std::weak_ptr<const process::ObjectFile>, std::string,
           std::owner_less<>>
      Untouched;
  /// By their paths. Each gives its problem, or nothing.
  std::map<std::string, std::future<std::string>> Copies;
  struct PerfMap {
    /// It stays readable when its container has gone.
    Descriptor File;
    Nanoseconds NextSearch = 0;
  };
  std::map<pid_t, PerfMap> PerfMaps;
};

} // namespace fpchain::record

#endif
