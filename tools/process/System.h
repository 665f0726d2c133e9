// What the recorder needs of LLVM's support library, which it must run without.
#ifndef FPCHAIN_TOOLS_PROCESS_SYSTEM_H
#define FPCHAIN_TOOLS_PROCESS_SYSTEM_H

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <ctime>
#include <stdexcept>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace fpchain::process {

/// One line for the user, with the cause and the remedy. Each command catches
/// it at its top; none may pass through LLVM's code.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

inline std::string errorText(int Error = errno) { return strerror(Error); }

using Nanoseconds = uint64_t;
constexpr Nanoseconds Microsecond = 1000, Millisecond = 1000 * Microsecond,
                      Second = 1000 * Millisecond;

/// The clock of every event and record.
inline Nanoseconds now() {
  timespec Time;
  clock_gettime(CLOCK_MONOTONIC, &Time);
  return Time.tv_sec * Second + Time.tv_nsec;
}

class Descriptor {
public:
  explicit Descriptor(int Number = -1) : Number(Number) {}
  Descriptor(Descriptor &&Other) noexcept
      : Number(std::exchange(Other.Number, -1)) {}
  Descriptor &operator=(Descriptor Other) noexcept {
    std::swap(Number, Other.Number);
    return *this;
  }
  ~Descriptor() {
    if (Number >= 0)
      close(Number);
  }

  explicit operator bool() const { return Number >= 0; }
  int operator*() const { return Number; }

private:
  int Number;
};

/// The start of a file, in memory. It is empty if mmap failed.
class MappedFile {
public:
  MappedFile() = default;
  MappedFile(const Descriptor &File, size_t Size, int Protection = PROT_READ) {
    void *At = mmap(nullptr, Size, Protection, MAP_SHARED, *File, 0);
    if (At != MAP_FAILED)
      Bytes = {static_cast<char *>(At), Size};
  }
  MappedFile(MappedFile &&Other) noexcept
      : Bytes(std::exchange(Other.Bytes, {})) {}
  MappedFile &operator=(MappedFile Other) noexcept {
    std::swap(Bytes, Other.Bytes);
    return *this;
  }
  ~MappedFile() {
    if (!Bytes.empty())
      munmap(data(), Bytes.size());
  }

  std::string_view bytes() const { return Bytes; }
  char *data() const { return const_cast<char *>(Bytes.data()); }

private:
  std::string_view Bytes;
};

} // namespace fpchain::process

#endif
