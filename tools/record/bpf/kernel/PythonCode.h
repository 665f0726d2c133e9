// Tells code objects apart, and sends the text of each to the recorder. By the
// time the recorder could read it, the object may have been freed.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_KERNEL_PYTHONCODE_H
#define FPCHAIN_TOOLS_RECORD_BPF_KERNEL_PYTHONCODE_H

#include "record/bpf/kernel/Walk.h"

/// A field of the code object in Python.Object.
INLINE __u64 fieldOf(const struct Walk *W, __u64 Offset) {
  return W->Python.Object[Offset / WordBytes % ObjectWords] >>
         Offset % WordBytes * 8;
}

/// Sets FoundKey to where the bytes of a str or a bytes are, and FoundValue to
/// their number. Returns the width of a character, or 0.
GLOBAL int findText(struct Walk *W, __u64 Object, int IsString) {
  struct {
    __u64 Length, Hash;
    __u8 State;
  } Head;
  _Static_assert(PythonStringState - PythonObjectLength == 2 * WordBytes, "");
  if (!W || !readUser(&Head, 2 * WordBytes + 1, Object + PythonObjectLength))
    return 0;
  const struct PythonLayout *L = &W->Process.Python;
  int Width = IsString ? Head.State >> PythonStringWidthShift & 7 : 1;
  W->FoundKey = !IsString ? Object + PythonBytesData
                : !(Head.State & PythonStringIsCompact)
                    ? wordAt(Object + L->WideData)
                : Head.State & PythonStringIsAscii ? Object + L->AsciiData
                                                   : Object + L->WideData;
  W->FoundValue = Head.Length * Width;
  return Width;
}

INLINE __u64 atMost(__u64 Value, __u64 Most) {
  OPAQUE(Value);
  if (Value > Most)
    Value = Most;
  OPAQUE(Value);
  return Value;
}

/// Sets FoundValue to a hash of the text, or returns 0.
GLOBAL int hashText(struct Walk *W, __u64 Object, int IsString) {
  if (!W || !findText(W, Object, IsString))
    return 0;
  __u64 Hash = W->FoundValue, Bytes = atMost(Hash, PythonMaxTextBytes);
  __u64 *Text = W->Python.Text;
  Text[Bytes / WordBytes] = 0;
  if (!readUser(Text, Bytes, W->FoundKey))
    return 0;
  __u64 Words = (Bytes + WordBytes - 1) / WordBytes;
  for (__u64 I = 0; I < PythonMaxTextBytes / WordBytes; ++I) {
    if (I >= Words)
      break;
    Hash = mix(Hash, Text[I]);
  }
  W->FoundValue = Hash;
  return 1;
}

INLINE bool isStatic(const struct Walk *W, __u64 Code) {
  return Code - W->Process.PythonBegin < W->Process.PythonImageBytes;
}

/// As python::Frames::identify. Sets FoundKey, or returns 0.
GLOBAL int identifyCode(struct Walk *W, __u64 Code) {
  if (!W)
    return 0;
  const struct PythonLayout *L = &W->Process.Python;
  __u64 Function = fieldOf(W, L->CodeName), File = fieldOf(W, L->CodeFile);
  __u32 Serial = L->CodeVersion ? fieldOf(W, L->CodeVersion) : 0;
  __u64 Key = mix(W->Process.Serial, bpf_get_current_pid_tgid() >> 32 << 32);
  Key = mix(mix(mix(mix(Key, Code), Function), File), Serial);
  Key = mix(Key, (__u32)fieldOf(W, L->CodeFirstLine));
  if (!Serial && !isStatic(W, Code)) {
    if (W->Python.LastFile != File) {
      if (!hashText(W, File, true))
        return 0;
      W->Python.LastFile = File;
      W->Python.LastFileHash = W->FoundValue;
    }
    if (!hashText(W, Function, true))
      return 0;
    Key = mix(mix(Key, W->Python.LastFileHash), W->FoundValue);
    if (!hashText(W, fieldOf(W, L->CodeLines), false))
      return 0;
    Key = mix(Key, W->FoundValue);
  }
  W->FoundKey = Key;
  return 1;
}

GLOBAL int copyString(struct Walk *W, struct BpfText *To, __u64 Object) {
  if (!W || !To || !(To->Width = findText(W, Object, true)))
    return 0;
  __u64 Bytes = atMost(W->FoundValue, sizeof To->Data);
  To->Bytes = Bytes;
  return readUser(To->Data, Bytes, W->FoundKey);
}

/// Fills in Code, and returns how many bytes of LineTable it has used; or -1.
GLOBAL int copyCode(struct Walk *W, __u64 Code) {
  if (!W)
    return -1;
  const struct PythonLayout *L = &W->Process.Python;
  struct BpfCode *To = &W->Code;
  To->Message = BpfCodeMessage;
  To->Id =
      ++W->Python.NextId * Settings.Processors + bpf_get_smp_processor_id();
  To->FirstLine = fieldOf(W, L->CodeFirstLine);
  To->Unread = 0;
  if (copyString(W, &To->Function, fieldOf(W, L->CodeName)) &&
      copyString(W, &To->File, fieldOf(W, L->CodeFile)) &&
      findText(W, fieldOf(W, L->CodeLines), false)) {
    __u64 Bytes = atMost(W->FoundValue, sizeof To->LineTable);
    To->TableAddress = W->FoundKey;
    To->TableBytes = W->FoundValue;
    if (readUser(To->LineTable, Bytes, W->FoundKey))
      return Bytes;
  }
  To->Unread = Code;
  return isStatic(W, Code) ? 0 : -1;
}

/// Returns the id of a code object, or 0 if it is none. If its text cannot be
/// read or sent, the sample is lost.
INLINE __u64 announceCode(void *Event, struct Walk *W, __u64 Code) {
  const struct PythonLayout *L = &W->Process.Python;
  if (!readUser(W->Python.Object,
                atMost(L->CodeInstructions, sizeof W->Python.Object), Code) ||
      fieldOf(W, PythonObjectType) != W->Process.PythonCodeType)
    return 0;
  if (identifyCode(W, Code)) {
    __u64 Key = W->FoundKey;
    const __u64 *Id = bpf_map_lookup_elem(&SentCodes, &Key);
    if (Id)
      return *Id;
    int Bytes = copyCode(W, Code);
    if (Bytes >= 0 &&
        !bpf_perf_event_output(Event, &Outputs, BPF_F_CURRENT_CPU, &W->Code,
                               offsetof(struct BpfCode, LineTable) +
                                   atMost(Bytes, BpfMaxLineTableBytes))) {
      __u64 New = W->Code.Id;
      bpf_map_update_elem(&SentCodes, &Key, &New, BPF_ANY);
      return New;
    }
  }
  W->IsLost = true;
  return 0;
}

#endif
