// ARM's exception tables. They describe a frame only at its calls.
#ifndef FPCHAIN_FORMATS_EHABI_H
#define FPCHAIN_FORMATS_EHABI_H

#include "formats/Elf.h"
#include "formats/Rules.h"

namespace fpchain::formats {

/// The FrameRules that it fills must be ARM's.
class Ehabi {
public:
  explicit Ehabi(const Elf &Image);

  Word size() const;
  /// An entry covers the code up to the next, or to the end of its segment.
  Span codeOf(Word Number) const;
  Lookup read(Word Number, FrameRules &Rules) const;
  Lookup find(Word Address, FrameRules &Rules) const;

private:
  Word startOf(Word Number) const;

  const Elf &Image;
  Bytes Index;
};

} // namespace fpchain::formats

#endif
