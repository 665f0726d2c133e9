// LLVM demangles C++ and Rust's v0 scheme. Rust's older scheme, still the
// default of stable rustc, looks like C++ but ends in a hash and has escapes of
// its own: _ZN4core3ptr9drop$LT$T$GT$17h0123456789abcdefE.
#include "Demangle.h"
#include "Symbols.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Demangle/ItaniumDemangle.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace fpchain::report {

static char unescapeRust(StringRef Code) {
  uint8_t Value;
  if (Code.consume_front("u"))
    return Code.getAsInteger(16, Value) ? 0 : Value;
  return StringSwitch<char>(Code)
      .Case("SP", '@')
      .Case("BP", '*')
      .Case("RF", '&')
      .Case("LT", '<')
      .Case("GT", '>')
      .Case("LP", '(')
      .Case("RP", ')')
      .Case("C", ',')
      .Default(0);
}

static void appendRustComponent(StringRef Part, std::string &Result) {
  if (Part.starts_with("_$"))
    Part = Part.drop_front();
  while (!Part.empty()) {
    auto [Code, After] = Part.drop_front().split('$');
    if (Part.consume_front("..")) {
      Result += "::";
    } else if (char C = Part.front() == '$' ? unescapeRust(Code) : 0) {
      Result += C;
      Part = After;
    } else {
      Result += Part.front();
      Part = Part.drop_front();
    }
  }
}

static std::optional<std::string> demangleLegacyRust(StringRef Name) {
  if (!Name.consume_front("_ZN"))
    return std::nullopt;
  std::string Result;
  for (size_t Size; !Name.consumeInteger(10, Size) && Size < Name.size();) {
    StringRef Part = Name.take_front(Size);
    Name = Name.drop_front(Size);
    bool IsHash =
        Size == 17 && Part[0] == 'h' && all_of(Part.drop_front(), isHexDigit);
    if (IsHash && !Result.empty() && (Name == "E" || Name.starts_with("E.")))
      return Result;
    if (!Result.empty())
      Result += "::";
    appendRustComponent(Part, Result);
  }
  return std::nullopt;
}

namespace {
/// A C++ name can refer to its own parts, and so double with each few bytes.
struct BoundedBuffer final : itanium_demangle::OutputBuffer {
  static constexpr size_t MaxBytes = 4096;

  bool isFull() const { return getCurrentPosition() > MaxBytes; }
  void printLeft(const itanium_demangle::Node &N) override {
    if (!isFull())
      OutputBuffer::printLeft(N);
  }
  void printRight(const itanium_demangle::Node &N) override {
    if (!isFull())
      OutputBuffer::printRight(N);
  }
};
} // namespace

static std::string demangleCxx(const std::string &Name) {
  ItaniumPartialDemangler Demangler;
  if (Demangler.partialDemangle(Name.c_str()))
    return Name;
  BoundedBuffer Buffer;
  std::unique_ptr<char, decltype(&free)> Text(
      Demangler.finishDemangle(
          static_cast<itanium_demangle::OutputBuffer *>(&Buffer)),
      free);
  if (!Buffer.isFull())
    return Text.get();
  // The hash keeps apart names that differ only in what is left out.
  return std::string(Text.get(), BoundedBuffer::MaxBytes) + "...#" +
         utohexstr(xxh3_64bits(Name), /*LowerCase=*/true, /*Width=*/16);
}

std::string demangleSymbol(StringRef Name) {
  // LLVM's demanglers recurse, by as much as a frame for each byte.
  constexpr size_t MaxMangledBytes = 8192;
  if (Name.size() > MaxMangledBytes)
    return Name.str();
  // ThinLTO renames the static functions that it shares between modules.
  if (auto [Base, Hash] = Name.rsplit(".llvm."); all_of(Hash, isDigit))
    Name = Base.empty() ? Name : Base;
  if (Name.consume_back("@plt"))
    return demangleSymbol(Name) + "@plt";
  if (std::optional<std::string> Rust = demangleLegacyRust(Name))
    return *Rust;
  if (Name.starts_with("_Z"))
    return demangleCxx(Name.str());
  for (auto *Demangle : {demangleD, demangleFortran})
    if (std::optional<std::string> Plain = Demangle(Name))
      return *Plain;
  std::string Result;
  return nonMicrosoftDemangle(Name, Result) ? Result : Name.str();
}

} // namespace fpchain::report
