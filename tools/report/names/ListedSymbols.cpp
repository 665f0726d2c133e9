// Names that come from lists in text, one symbol to a line:
//
//   /tmp/perf-PID.map   START SIZE NAME          written by a JIT
//   /proc/kallsyms      START TYPE NAME [MODULE]
#include "Console.h"
#include "Symbols.h"
#include "read/Fields.h"
#include "support/DebugFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using namespace llvm;

namespace fpchain::report {
namespace {

class ListedSymbols final : public Symbols {
public:
  /// A JIT reuses memory, so a later entry replaces what it overlaps.
  void add(uint64_t Start, uint64_t End, StringRef Name) {
    if (End <= Start || Name.empty())
      return;
    ByStart.erase(ByStart.lower_bound(Start), ByStart.lower_bound(End));
    ByStart[Start] = {End, Name};
  }

  Description describe(uint64_t Address, bool IsReturnAddress) override {
    Address -= IsReturnAddress;
    auto Last = std::make_reverse_iterator(ByStart.upper_bound(Address));
    Description D;
    if (Last != ByStart.rend() && Address < Last->second.End)
      D.Frames.push_back({Last->second.Name.str()});
    return D;
  }

  /// Keeps \p File, and returns its lines however an editor has saved them.
  SmallVector<StringRef, 0> linesOf(std::unique_ptr<MemoryBuffer> File) {
    SmallVector<StringRef, 0> Lines;
    if (!(Text = std::move(File)))
      return Lines;
    ArrayRef<char> Bytes(Text->getBufferStart(), Text->getBufferSize());
    if (std::string Utf8;
        hasUTF16ByteOrderMark(Bytes) && convertUTF16ToUTF8String(Bytes, Utf8))
      Text = MemoryBuffer::getMemBufferCopy(Utf8);
    StringRef All = Text->getBuffer();
    All.split(Lines, All.contains('\n') ? '\n' : '\r');
    for (StringRef &Line : Lines) {
      Line.consume_front("\xef\xbb\xbf");
      Line = Line.trim();
    }
    return Lines;
  }

private:
  std::unique_ptr<MemoryBuffer> Text;
  struct Entry {
    uint64_t End;
    StringRef Name;
  };
  std::map<uint64_t, Entry> ByStart;
};

} // namespace

static bool consumeHex(StringRef &Line, uint64_t &Value) {
  Line.consume_front_insensitive("0x");
  if (Line.consumeInteger(16, Value))
    return false;
  Line = Line.ltrim();
  return true;
}

std::unique_ptr<Symbols> openPerfMap(uint32_t Pid,
                                     const SymbolOptions &Options) {
  std::string Name = "/perf-" + utostr(Pid) + ".map";
  std::vector<std::string> Places;
  if (Options.OwnPerfMaps)
    Places = Options.OwnPerfMaps(Pid);
  for (const std::string &Folder : Options.DebugDirectories)
    Places.push_back(Folder + Name);
  Places.insert(Places.end(), {Options.Sysroot + "/tmp" + Name, "/tmp" + Name});
  std::unique_ptr<MemoryBuffer> Text;
  for (const std::string &Place : Places)
    if ((Text = readRegularFile(Place)))
      break;
  if (!Pid || !Text)
    return nullptr;
  auto Result = std::make_unique<ListedSymbols>();
  for (StringRef Line : Result->linesOf(std::move(Text)))
    if (uint64_t Start, Size; consumeHex(Line, Start) && consumeHex(Line, Size))
      Result->add(Start, Start + Size, Line);
  return Result;
}

/// Files in /proc and /sys do not know their size.
static std::unique_ptr<MemoryBuffer> readStream(const Twine &Path) {
  auto Buffer = MemoryBuffer::getFileAsStream(Path);
  return Buffer ? std::move(*Buffer) : nullptr;
}

static std::string runningKernelBuildId() {
  constexpr uint32_t NoteBuildId = 3;
  auto Notes = readStream("/sys/kernel/notes");
  for (Fields F(Notes ? Notes->getBuffer() : ""); F.ok();) {
    uint32_t NameBytes = F.u32(), Bytes = F.u32(), Type = F.u32();
    StringRef Name = F.text(alignTo(NameBytes, 4));
    StringRef Contents = F.bytes(alignTo(Bytes, 4)).take_front(Bytes);
    if (Name == "GNU" && Type == NoteBuildId)
      return toHex(Contents, /*LowerCase=*/true);
  }
  return "";
}

static std::unique_ptr<MemoryBuffer>
findKallsyms(const Module &M, const SymbolOptions &Options) {
  if (!Options.Kallsyms.empty())
    return readStream(Options.Kallsyms);
  if (M.BuildId.empty() ? Options.Sysroot.empty()
                        : isSameBuildId(M.BuildId, runningKernelBuildId()))
    return readStream("/proc/kallsyms");
  return readRegularFile(perfCachePath(M.BuildId, "kallsyms"));
}

std::unique_ptr<Symbols> openKernelSymbols(const Module &M,
                                           const SymbolOptions &Options) {
  if (M.KernelAnchor.empty()) // the recorder could not see into the kernel
    return nullptr;
  auto Result = std::make_unique<ListedSymbols>();
  std::vector<std::pair<uint64_t, StringRef>> Code;
  std::optional<uint64_t> Anchor;
  for (StringRef Line : Result->linesOf(findKallsyms(M, Options))) {
    uint64_t Start;
    if (!consumeHex(Line, Start) || Start == 0 || Line.size() < 3)
      continue;
    StringRef Name = Line.drop_front().ltrim().take_until(isSpace);
    if (Name == M.KernelAnchor)
      Anchor = Start;
    if (StringRef("tTwW").contains(Line[0]))
      Code.emplace_back(Start, Name);
  }
  if (!Anchor) {
    warn("the profiled kernel's symbols are not readable here; pass a copy of "
         "its /proc/kallsyms with --kallsyms");
    return nullptr;
  }

  // Each boot moves the kernel as a whole, and its modules one by one.
  constexpr uint64_t MaxFunctionBytes = 1 << 16;
  uint64_t Slide = M.KernelStart - *Anchor;
  llvm::sort(Code);
  for (auto [Start, Name] : Code)
    if (Slide == 0 || Start - *Anchor < M.KernelSize)
      Result->add(Start + Slide, SaturatingAdd(Start + Slide, MaxFunctionBytes),
                  Name);
  return Result;
}

} // namespace fpchain::report
