#include "record/SavedFiles.h"

#include "record/Console.h"

#include <fstream>
#include <iomanip>

namespace fpchain::record {

using namespace process;
namespace fs = std::filesystem;

SavedFiles::SavedFiles(const std::string &Profile)
    : Folder(fs::absolute(Profile + ".files")) {}

std::string SavedFiles::nameFor(const Region &R) {
  if (!R.File || !R.Inode)
    return R.Path;
  if (R.File->path() == R.Path)
    return Untouched.try_emplace(R.File, R.Path).first->second;
  std::ostringstream Id;
  Id << std::hex << std::setfill('0');
  for (unsigned char Byte : R.File->buildId().substr(0, 20))
    Id << std::setw(2) << unsigned(Byte);
  if (R.File->buildId().empty())
    Id << R.Device << '-' << R.Inode;
  fs::path Name = fs::path(withoutDeletedMark(R.Path)).filename();
  std::string Path = Folder / Id.str() / Name;
  return Untouched.try_emplace(R.File, Path).first->second;
}

static std::string save(const ObjectFile::Pointer &File, const fs::path &Path) {
  std::error_code Failed;
  fs::create_directories(Path.parent_path(), Failed);
  if (Failed)
    return Failed.message();
  std::ofstream Copy(Path, std::ios::binary);
  if (Copy << File->bytes() << std::flush)
    return {};
  std::string Problem = errorText();
  fs::remove(Path, Failed);
  return Problem;
}

void SavedFiles::notice(const AddressSpace &Space, const Stack &S) {
  const Region *Last = nullptr;
  for (Word Pc : S.Pcs) {
    if (Last && Last->Start <= Pc && Pc < Last->End)
      continue;
    Last = Space.find(Pc);
    auto Entry = Last ? Untouched.find(Last->File) : Untouched.end();
    if (Entry == Untouched.end())
      continue;
    if (Entry->second == Last->File->path())
      InPlace.insert(Entry->second);
    else if (!Copies.count(Entry->second))
      // A large file would take long enough for the rings to fill.
      Copies[Entry->second] =
          std::async(std::launch::async, save, Last->File, Entry->second);
    Untouched.erase(Entry);
  }
}

void SavedFiles::finish() {
  for (auto &[Path, Copy] : Copies)
    if (std::string Problem = Copy.get(); !Problem.empty())
      warn("cannot write " + Path + ": " + Problem +
           "; its code will have no names");
}

} // namespace fpchain::record
