// The page: page/page.html with its style, its script and the profile in it.
#include "Output.h"
#include "Page.inc"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/Compression.h"

using namespace llvm;

namespace fpchain::report {

void writeHtml(const PageData &Data, raw_ostream &OS) {
  auto [Start, Rest] = StringRef(Page).split("{{header}}");
  auto [Middle, End] = Rest.split("{{samples}}");
  OS << Start;
  // Only a `<` can end a script element, or begin a comment in one.
  for (char C : Data.Json)
    C == '<' ? OS << "\\u003c" : OS << C;
  SmallVector<uint8_t, 0> Deflated;
  compression::zlib::compress(arrayRefFromStringRef(Data.Numbers), Deflated,
                              compression::zlib::BestSpeedCompression);
  OS << Middle << encodeBase64(toStringRef(Deflated)) << End;
}

} // namespace fpchain::report
