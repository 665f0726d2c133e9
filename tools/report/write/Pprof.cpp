// pprof's profile.proto, gzipped. A message is the concatenation of its fields,
// so each is compressed as soon as it is made.
#include "Console.h"
#include "Output.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include <protozero/pbf_writer.hpp>
#include <zlib.h>

using namespace llvm;
using Message = protozero::pbf_writer;

namespace fpchain::report {
namespace {

/// The field numbers of profile.proto.
namespace field {
enum Profile { SampleType = 1, Sample, Mapping, Location, Function, String };
enum ProfileTail { DurationNanos = 10, PeriodType, Period, Comment };
enum ValueType { Type = 1, Unit };
enum Sample { LocationIds = 1, Values, Label };
enum Label { Key = 1, Text };
enum Entity { Id = 1 };
enum Mapping {
  Start = 2,
  Limit,
  Offset,
  Path,
  BuildId,
  HasFunctions,
  HasFiles
};
enum MappingTail { HasLines = 9, HasInlines };
enum Location { MappingId = 2, Address, Line };
enum Line { FunctionId = 1, LineNumber };
enum Function { Name = 2, SourceFile = 4 };
} // namespace field

/// One of pprof's mappings: a segment of a file, at the file's own addresses,
/// or what else a module has, at its offsets.
using Region = std::pair<uint32_t, const Module::Segment *>;

class PprofWriter {
public:
  PprofWriter(const Profile &P, const Event &E, raw_ostream &OS);
  ~PprofWriter() { deflateEnd(&Zlib); }
  void write();

private:
  void addValueType(int Field, StringRef Type, StringRef Unit);
  void addSamples();
  Region regionOf(const Location &L) const;
  void addMappings();
  void addLocations();
  void addFunctions();
  int64_t text(StringRef Text) {
    return P.Strings.size() + MoreStrings.intern(Text);
  }
  void compress(int Flush = Z_NO_FLUSH);

  const Profile &P;
  const Event &E;
  raw_ostream &OS;
  StringPool MoreStrings; ///< Numbered after the profile's own.
  std::map<Region, uint64_t> MappingIds;
  std::string Pending;
  Message Root{Pending};
  z_stream Zlib{};
};

} // namespace

PprofWriter::PprofWriter(const Profile &P, const Event &E, raw_ostream &OS)
    : P(P), E(E), OS(OS) {
  constexpr int GzipWindow = 16 + MAX_WBITS, MemoryLevel = 8;
  if (deflateInit2(&Zlib, Z_BEST_SPEED, Z_DEFLATED, GzipWindow, MemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    report_bad_alloc_error("cannot start zlib");
}

void PprofWriter::compress(int Flush) {
  char Chunk[1 << 16];
  if (Flush == Z_NO_FLUSH && Pending.size() < sizeof Chunk)
    return;
  Zlib.next_in = reinterpret_cast<Bytef *>(Pending.data());
  Zlib.avail_in = Pending.size();
  do {
    Zlib.next_out = reinterpret_cast<Bytef *>(Chunk);
    Zlib.avail_out = sizeof Chunk;
    deflate(&Zlib, Flush);
    OS.write(Chunk, sizeof Chunk - Zlib.avail_out);
  } while (Zlib.avail_out == 0);
  Pending.clear();
}

void PprofWriter::addValueType(int Field, StringRef Type, StringRef Unit) {
  Message M(Root, Field);
  M.add_int64(field::Type, text(Type));
  M.add_int64(field::Unit, text(Unit));
}

// pprof keeps id 0 for "none", so each id is an index plus one.
void PprofWriter::addSamples() {
  int64_t ThreadKey = text("thread");
  for (auto [Index, S] : enumerate(E.Stacks)) {
    if (Index % 1024 == 0)
      showProgress("writing", Index, E.Stacks.size());
    compress();
    Message M(Root, field::Sample);
    {
      protozero::packed_field_uint64 Ids(M, field::LocationIds);
      for (uint32_t Id : S.Locations)
        Ids.add_element(Id + 1);
    }
    uint64_t Values[] = {S.Total.Samples, S.Total.Weight};
    M.add_packed_uint64(field::Values, std::begin(Values), std::end(Values));
    Message Label(M, field::Label);
    Label.add_int64(field::Key, ThreadKey);
    Label.add_int64(field::Text, S.ThreadName);
  }
}

Region PprofWriter::regionOf(const Location &L) const {
  for (const Module::Segment &S : P.Modules[L.Module].Code)
    if (L.Offset - L.IsReturnAddress - S.Offset < S.Size)
      return {L.Module, &S};
  return {L.Module, nullptr};
}

void PprofWriter::addMappings() {
  // pprof takes the first mapping for the program.
  std::set<std::pair<unsigned, Region>> Regions;
  for (const Location &L : P.Locations)
    if (L.NumFrames) {
      Region R = regionOf(L);
      bool IsProgram = R.second && P.function(P.Frames[L.FirstFrame]).Kind ==
                                       Function::Program;
      bool IsFile = P.Modules[L.Module].Kind == Module::File;
      Regions.emplace(!IsProgram + !IsFile, R);
    }
  for (auto [Rank, R] : Regions) {
    if (!MappingIds.emplace(R, MappingIds.size() + 1).second)
      continue;
    const Module &Mod = P.Modules[R.first];
    Message M(Root, field::Mapping);
    M.add_uint64(field::Id, MappingIds.size());
    if (const Module::Segment *S = R.second) {
      constexpr uint64_t PageBytes = 4096;
      M.add_uint64(field::Start, alignDown(S->Address, PageBytes));
      M.add_uint64(field::Limit, alignTo(S->Address + S->Size, PageBytes));
      M.add_uint64(field::Offset, alignDown(S->Offset, PageBytes));
    } else {
      M.add_uint64(field::Limit, UINT64_MAX);
    }
    M.add_int64(field::Path, text(Mod.Kind == Module::File ? printable(Mod.Path)
                                  : Mod.Kind == Module::Kernel ? "[kernel]"
                                                               : "[jit]"));
    M.add_int64(field::BuildId, text(Mod.BuildId));
    // These keep pprof from looking for names by itself.
    for (int Has : {int(field::HasFunctions), int(field::HasFiles),
                    int(field::HasLines), int(field::HasInlines)})
      M.add_bool(Has, true);
  }
}

void PprofWriter::addLocations() {
  for (auto [Index, L] : enumerate(P.Locations)) {
    if (!L.NumFrames) // another event's
      continue;
    compress();
    Message M(Root, field::Location);
    M.add_uint64(field::Id, Index + 1);
    Region R = regionOf(L);
    uint64_t Shift = R.second ? R.second->Address - R.second->Offset : 0;
    M.add_uint64(field::MappingId, MappingIds.at(R));
    M.add_uint64(field::Address, L.Offset - L.IsReturnAddress + Shift);
    for (Frame F : reverse(P.frames(Index))) {
      Message Line(M, field::Line);
      Line.add_uint64(field::FunctionId, F.Function + 1);
      Line.add_int64(field::LineNumber, F.Line);
    }
  }
}

void PprofWriter::addFunctions() {
  for (auto [Index, Fn] : enumerate(P.Functions)) {
    compress();
    // With no system name beside it, pprof leaves a name as it is.
    Message M(Root, field::Function);
    M.add_uint64(field::Id, Index + 1);
    M.add_int64(field::Name, Fn.Name);
    M.add_int64(field::SourceFile, Fn.SourceFile);
  }
}

void PprofWriter::write() {
  StringRef Type = E.Unit == Event::CpuTime ? "cpu" : StringRef(E.Name);
  StringRef Unit = E.IsClock ? "nanoseconds" : "count";
  addValueType(field::SampleType, "samples", "count");
  addValueType(field::SampleType, Type, Unit);
  addValueType(field::PeriodType, Type, Unit);
  Root.add_uint64(field::Period, E.Total.Weight / E.Total.Samples);
  Root.add_uint64(field::DurationNanos, P.DurationNs);
  Root.add_int64(field::Comment, text(describeTotals(P, E)));
  Root.add_int64(field::Comment,
                 text("whole stacks: " + describeWholeShare(E)));
  addSamples();
  addMappings();
  addLocations();
  addFunctions();
  for (const StringPool *Pool : {&P.Strings, &std::as_const(MoreStrings)})
    for (uint32_t Id = 0; Id < Pool->size(); ++Id)
      Root.add_string(field::String, (*Pool)[Id].data(), (*Pool)[Id].size());
  compress(Z_FINISH);
}

void writePprof(const Profile &P, const Event &E, raw_ostream &OS) {
  PprofWriter(P, E, OS).write();
}

} // namespace fpchain::report
