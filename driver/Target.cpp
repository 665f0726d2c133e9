// Reads as much of a triple as the drivers need. The plugin has the last word
// on what it supports; this turns the obvious cases away with one line.
#include "Target.h"

using namespace fpchain::driver;
using namespace fpchain::targets;

static const Architecture *withWidth(const Architecture &Arch,
                                     const std::string &Width) {
  if (Width != "-m32" && Width != "-m64")
    return nullptr;
  return Width == "-m" + std::to_string(Arch.Bits)
             ? &Arch
             : findArchitecture(Arch.OtherWidth);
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

bool Target::hasSeveralLayouts() const {
  return Arch && !findVariant(*Arch).Record.empty();
}

bool Target::isHost() const {
  return Arch == findArchitecture(FPCHAIN_HOST_TRIPLE) && isGnuLinux();
}

std::string Target::debianTriple() const {
  std::string Debian(Arch->Triple);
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
         (Debian == Arch->Triple &&
          exists("/usr/include/" + std::string(Arch->Multiarch) + "/bits"));
}

std::optional<std::string> Target::runtimeFolder(const std::string &Prefix,
                                                 const Settings &S) const {
  if (!isSupported() || !(isGnuLinux() || contains(Triple, "-linux-musl")) ||
      debianTriple() != Arch->Triple)
    return std::nullopt;
  return Prefix + '/' + libraryFolder(findVariant(*Arch, S.ArmRecord));
}
