#include "check/Input.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"

using namespace llvm;

namespace fpchain::check {

static CheckedFile unreadable(const Twine &Why) {
  CheckedFile File;
  File.Result.Error = Why.str();
  return File;
}

static StringRef whatElse(StringRef Bytes) {
  StringRef Head = Bytes.take_front(4096);
  if (Bytes.empty())
    return "an empty file";
  if (identify_magic(Bytes) == file_magic::bitcode)
    return "LLVM bitcode, not machine code; check the linked result";
  if (Head.starts_with("#!"))
    return "a script; check the program that it runs";
  if (!Head.contains('\0'))
    for (StringRef Command : {"GROUP (", "GROUP(", "INPUT (", "INPUT("})
      if (Head.contains(Command))
        return "a linker script; check the libraries that it names";
  return "not an ELF file or an archive";
}

namespace {
struct Member : CheckedFile {
  StringRef Name, Bytes;
};
} // namespace

static void checkMember(Member &M, StringRef Path, const Settings &Options) {
  // Go and Rust keep what their compilers know of a package in such members.
  if (!M.Result.Error.empty() || M.Name == "__.PKGDEF" || M.Name == "lib.rmeta")
    return;
  // An archive aligns its members to two bytes only.
  auto Aligned = MemoryBuffer::getMemBufferCopy(M.Bytes);
  static_cast<CheckedFile &>(M) =
      M.Bytes.starts_with("\177ELF")
          ? checkElf(Aligned->getBuffer(), Path, M.Name, Options)
          : unreadable(whatElse(M.Bytes));
}

/// Members end up in one program, so all are held to the layout of the first
/// that states one. Assembly, for one, does not.
static void checkMembers(MutableArrayRef<Member> Members, StringRef Path,
                         Settings Options) {
  parallelForEach(Members, [&](Member &M) { checkMember(M, Path, Options); });
  const Member *First =
      find_if(Members, [](const Member &M) { return M.StatesLayout; });
  if (Options.Layout || First == Members.end())
    return;
  Options.Layout = First->Layout;
  parallelForEach(Members, [&](Member &M) {
    if (M.Arch && M.Arch->Layouts.size() > 1 &&
        (!M.StatesLayout || M.Layout != Options.Layout))
      checkMember(M, Path, Options);
  });
}

static CheckedFile checkArchive(MemoryBufferRef Bytes,
                                const Settings &Options) {
  auto Damaged = [](Error E) {
    return "cut short or damaged: " + toString(std::move(E));
  };
  auto Archive = object::Archive::create(Bytes);
  if (!Archive)
    return unreadable(Damaged(Archive.takeError()));

  std::vector<Member> Members;
  Error Cut = Error::success();
  for (const object::Archive::Child &Child : (*Archive)->children(Cut)) {
    Member &New = Members.emplace_back();
    if (Error E = joinErrors(Child.getName().moveInto(New.Name),
                             Child.getBuffer().moveInto(New.Bytes)))
      New.Result.Error =
          (*Archive)->isThin() ? toString(std::move(E)) : Damaged(std::move(E));
  }
  checkMembers(Members, Bytes.getBufferIdentifier(), Options);

  CheckedFile File;
  FileResult &All = File.Result;
  size_t Unreadable = 0;
  for (Member &M : Members) {
    if (!M.Result.Error.empty() && !Unreadable++)
      All.Error = ("member " + M.Name + ": " + M.Result.Error).str();
    if (All.Functions.empty()) {
      All.Target = M.Result.Target;
      All.Layout = M.Result.Layout;
    }
    std::move(M.Result.Functions.begin(), M.Result.Functions.end(),
              std::back_inserter(All.Functions));
  }
  if (Unreadable > 1)
    All.Error += " (and " + utostr(Unreadable - 1) + " more not checked)";
  if (Cut)
    All.Error = Damaged(std::move(Cut));
  sort(All.Functions, isWorse);
  return File;
}

static CheckedFile checkPath(StringRef Path, const Settings &Options) {
  sys::fs::file_status Status;
  if (std::error_code Failure = sys::fs::status(Path, Status))
    return unreadable(Failure.message());
  if (!sys::fs::is_regular_file(Status))
    return unreadable("not a regular file");
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return unreadable(File.getError().message());
  StringRef Bytes = (*File)->getBuffer();
  if (Bytes.starts_with("\177ELF"))
    return checkElf(Bytes, Path, "", Options);
  if (Bytes.starts_with(object::ArchiveMagic) ||
      Bytes.starts_with(object::ThinArchiveMagic))
    return checkArchive(**File, Options);
  return unreadable(whatElse(Bytes));
}

CheckedFile checkFile(const Source &From, const Settings &Options) {
  CheckedFile File = From.Error.empty() ? checkPath(From.Path, Options)
                                        : unreadable(From.Error);
  File.Result.Path = From.Name;
  // LLVM's messages may quote the file, or span lines.
  std::string &Why = File.Result.Error;
  std::replace_if(
      Why.begin(), Why.end(), [](uint8_t C) { return C < ' '; }, ' ');
  return File;
}

} // namespace fpchain::check
