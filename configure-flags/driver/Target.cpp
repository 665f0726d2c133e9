// Reads as much of a triple as the drivers need. The plugin has the last word
// on what it supports; this turns the obvious cases away with one line.
#include "Target.h"

#include <fnmatch.h>

using namespace fpchain::driver;

struct fpchain::driver::Architecture {
  const char *Pattern; // for fnmatch, on a triple's first field
  std::string_view Variant;
  const char *DebianTriple, *Multiarch;
  std::string_view Under32, Under64; // what -m32 and -m64 make of it
  const char *DefaultRecord;
};

static const Architecture Architectures[] = {
    {"@(x86_64|x86_64h|amd64)", "x86_64", "x86_64-linux-gnu",
     "x86_64-linux-gnu", "i386", "x86_64", nullptr},
    {"i[3-9]86", "i386", "i686-linux-gnu", "i386-linux-gnu", "i386", "x86_64",
     nullptr},
    {"@(aarch64|arm64|arm64e)", "aarch64", "aarch64-linux-gnu",
     "aarch64-linux-gnu", "arm", "aarch64", nullptr},
    {"@(arm|thumb)?(v!(*eb))", "arm", "arm-linux-gnueabihf",
     "arm-linux-gnueabihf", "arm", "aarch64", "apcs"}};

static const Architecture *findArchitecture(const std::string &Triple) {
  std::string Field = Triple.substr(0, Triple.find('-'));
  for (const Architecture &A : Architectures)
    if (fnmatch(A.Pattern, Field.c_str(), FNM_EXTMATCH) == 0)
      return &A;
  return nullptr;
}

static const Architecture *withWidth(const Architecture &Arch,
                                     const std::string &Width) {
  for (const Architecture &A : Architectures)
    if ((Width == "-m32" && A.Variant == Arch.Under32) ||
        (Width == "-m64" && A.Variant == Arch.Under64))
      return &A;
  return nullptr;
}

Target::Target(const std::string &Given, const std::string &Width)
    : Triple(Given.empty() ? FPCHAIN_HOST_TRIPLE : Given),
      Arch(findArchitecture(Triple)) {
  Name = Triple;
  if (Arch && !Width.empty()) {
    Arch = withWidth(*Arch, Width);
    Name += " with " + Width;
  }
}

static bool mentions(const std::string &Triple,
                     std::initializer_list<const char *> Words) {
  for (const char *Word : Words)
    if (contains(Triple, Word))
      return true;
  return false;
}

bool Target::isSupported() const {
  return Arch && !mentions(Triple, {"-windows", "-win32", "-mingw", "-cygwin",
                                    "-uefi", "x32", "ilp32"});
}

bool Target::isApple() const {
  return mentions(Triple, {"-apple", "-darwin", "-macho"});
}

bool Target::isGnuLinux() const {
  return contains(Triple, "-linux") &&
         !mentions(Triple, {"-musl", "-android", "-ohos", "-uclibc"});
}

bool Target::isHost() const {
  return Arch == findArchitecture(FPCHAIN_HOST_TRIPLE) && isGnuLinux();
}

std::string Target::debianTriple() const {
  std::string Debian = Arch->DebianTriple;
  if (endsWith(Debian, "hf") && !endsWith(Triple, "hf"))
    Debian.resize(Debian.size() - 2);
  return Debian;
}

std::string Target::package() const {
  if (isHost())
    return "g++";
  std::string Package = "g++-" + debianTriple();
  for (char &C : Package)
    if (C == '_')
      C = '-';
  return Package;
}

bool Target::hasSystemHeaders(bool ForCXX) const {
  std::string Debian = debianTriple();
  return exists("/usr/" + Debian + (ForCXX ? "/include/c++" : "/include")) ||
         (Debian == Arch->DebianTriple &&
          exists(std::string("/usr/include/") + Arch->Multiarch + "/bits"));
}

std::optional<std::string> Target::runtimeFolder(const std::string &Prefix,
                                                 const Settings &S) const {
  if (!isSupported() || !(isGnuLinux() || contains(Triple, "-linux-musl")) ||
      debianTriple() != Arch->DebianTriple)
    return std::nullopt;
  std::string Variant(Arch->Variant);
  bool IsDefault = true;
  if (Arch->DefaultRecord) {
    IsDefault = S.ArmRecord.empty() || S.ArmRecord == Arch->DefaultRecord;
    Variant += '-' + (IsDefault ? Arch->DefaultRecord : S.ArmRecord);
  }
  IsDefault &= Arch == findArchitecture(FPCHAIN_HOST_TRIPLE);
  return Prefix + (IsDefault ? "/lib" : "/lib/fpchain/" + Variant);
}
