#include "Inputs.h"
#include "driver/System.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::linkcheck;

Expected<MemoryBufferRef> Inputs::map(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return errorCodeToError(File.getError());
  return Files.emplace_back(std::move(*File))->getMemBufferRef();
}

Expected<Inputs::Library &> Inputs::openLibrary(StringRef Path) {
  Library &L = Libraries[Path];
  if (L.Archive)
    return L;
  Expected<MemoryBufferRef> File = map(Path);
  if (!File)
    return File.takeError();
  if (Error E = object::Archive::create(*File).moveInto(L.Archive))
    return E;
  Error E = Error::success();
  for (const object::Archive::Child &Child : L.Archive->children(E)) {
    Expected<MemoryBufferRef> Contents = Child.getMemoryBufferRef();
    if (!Contents)
      return joinErrors(std::move(E), Contents.takeError());
    L.Members[Contents->getBufferIdentifier()].push_back(*Contents);
  }
  if (E)
    return E;
  return L;
}

Error Inputs::addMember(StringRef Path, StringRef Member) {
  Expected<Library &> L = openLibrary(Path);
  if (!L)
    return L.takeError();
  // gold names a thin archive's member by its own path.
  if (L->Archive->isThin() && !L->Members.contains(Member) &&
      sys::fs::exists(Member))
    return add(Member);
  // A trace does not tell members of one name apart, so all of them count.
  for (MemoryBufferRef Contents : L->Members.lookup(Member)) {
    Unit &U = Units.emplace_back();
    U.Name = (Path + "(" + Member + ")").str();
    U.Contents = Contents;
  }
  return Error::success();
}

Error Inputs::add(StringRef Line) {
  if (!Seen.insert(Line).second)
    return Error::success();
  if (sys::fs::exists(Line)) {
    Unit &U = Units.emplace_back();
    U.Name = Line.str();
    return map(Line).moveInto(U.Contents);
  }
  if (auto Member = driver::splitTraceLine(Line.str()))
    return addMember(Member->first, Member->second);
  return errorCodeToError(
      make_error_code(std::errc::no_such_file_or_directory));
}

Error Inputs::addWhole(StringRef Path) {
  file_magic Kind;
  if (identify_magic(Path, Kind) || Kind != file_magic::archive)
    return add(Path);
  Expected<Library &> L = openLibrary(Path);
  if (!L)
    return L.takeError();
  for (StringRef Member : L->Members.keys())
    if (Error E = addMember(Path, Member))
      return E;
  return Error::success();
}
