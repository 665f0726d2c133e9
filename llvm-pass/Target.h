// What an architecture implements. A new one is a folder with the same files as
// the others, a row in runtime/targets.def and a layout in fpchain/abi.h.
//
// Each code generation pipeline has an instance of its own, used by one thread.
// The hooks run in the order below. They skip functions that are off, and all
// but finishNaked skip naked ones. Passes from afterSelection to afterLayout
// finish one function before they start the next; the outliner may come between
// those and the verifier.
#ifndef FPCHAIN_TARGET_H
#define FPCHAIN_TARGET_H

#include "fpchain/abi.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/IR/CallingConv.h"
#include <memory>

namespace llvm {
class AsmPrinter;
class AttributeList;
class CallBase;
class Function;
class MachineFunction;
class MachineInstr;
class MCRegister;
class Module;
class TargetMachine;
class TargetPassConfig;
} // namespace llvm

namespace fpchain {

class Decoder;
class FrameAnalysis;

/// One statement of assembly text, in lower case, without labels or comments.
/// Operands are split at the commas outside brackets and braces.
struct AsmStatement {
  llvm::StringRef Mnemonic;
  llvm::ArrayRef<llvm::StringRef> Operands;
};

/// What such a statement does to the chain.
enum class AsmEffect {
  None,
  Call,
  Link,    ///< points the frame register at the stack
  Restore, ///< reloads the frame register from the stack
  Clobber  ///< writes anything else to it
};

class Target {
public:
  explicit Target(llvm::TargetMachine &TM);
  virtual ~Target();

  /// The layout of \p F, or without one that of module-level assembly.
  virtual fpchain_layout layout(const llvm::Function *F) const = 0;

  /// Whether \p Name, in lower case and bare, is part of the frame register.
  virtual bool namesFrameRegister(llvm::StringRef Name,
                                  fpchain_layout Layout) const = 0;
  virtual AsmEffect effectOf(const AsmStatement &Statement,
                             fpchain_layout Layout) const = 0;

  /// Whether a function or call in \p In has another register map than stock
  /// LLVM gives it, so that the two must not be linked together.
  virtual bool changesConvention(llvm::CallingConv::ID,
                                 const llvm::AttributeList &,
                                 const llvm::Function & /*In*/) const {
    return false;
  }

  /// On stamped IR, before any pass of the code generator is initialized.
  virtual void prepareModule(llvm::Module &) {}
  /// On IR, just before instruction selection.
  virtual void beforeSelection(llvm::Function &) {}
  /// On machine code in SSA form.
  virtual void afterSelection(llvm::MachineFunction &) {}
  /// After register allocation and shrink-wrapping. Mode `all` is the target's
  /// to establish here, most simply with undoShrinkWrapping.
  virtual void beforeLayout(llvm::MachineFunction &) {}
  /// Straight after prologues and epilogues are inserted.
  virtual void afterLayout(llvm::MachineFunction &) {}
  /// After the pass that latePass names, if it names one.
  virtual void late(llvm::MachineFunction &) {}
  virtual llvm::StringRef latePass() const { return {}; }
  /// What the verifier reads \p MF with.
  virtual const Decoder &decoderFor(const llvm::MachineFunction &) {
    return *Decode;
  }
  /// After the pass that lastPass names, if the verifier is content.
  virtual void describe(const FrameAnalysis &Frame);
  virtual void finish(llvm::MachineFunction &) {}
  virtual void finishNaked(llvm::MachineFunction &) {}

  /// The command-line name of the last pass that changes frames or their unwind
  /// tables. It must be in every pipeline, after the outliner.
  virtual llvm::StringRef lastPass() const = 0;

  /// For a target that has passes of its own, which follow those of the hooks.
  virtual void addPasses(llvm::TargetPassConfig &) {}

  /// Called before the printer is initialized, for a target that has tables of
  /// its own to emit. Not called in a pipeline that stops early.
  virtual void attach(llvm::AsmPrinter &) {}

  bool changesConventionOf(const llvm::Function &F) const;
  bool changesConventionOf(const llvm::CallBase &Call) const;

  llvm::TargetMachine &TM;
  std::unique_ptr<Decoder> Decode; ///< set by the constructor of a subclass
};

/// Null for a triple that is not supported.
std::unique_ptr<Target> createTarget(llvm::TargetMachine &TM);

#define FPCHAIN_ARCH(NAME, FAMILY, ...)                                        \
  std::unique_ptr<Target> create##FAMILY##Target(llvm::TargetMachine &TM);
#include "targets.def"

/// Moves the prologue back to the entry and the epilogue to the returns.
void undoShrinkWrapping(llvm::MachineFunction &MF);

/// Before frame layout, has \p Reg saved if it is callee-saved.
void markModified(llvm::MachineFunction &MF, llvm::MCRegister Reg);

/// Whether the callee pops its arguments so that its tail calls can be
/// guaranteed. It may then move the stack pointer that it was called with.
bool guaranteesTailCalls(llvm::CallingConv::ID Convention,
                         const llvm::TargetMachine &TM);

/// The bytes that a callee pops, if \p MI ends its call frame; otherwise zero.
int poppedByCallee(const llvm::MachineInstr &MI);

/// Tells \p Call that \p Reg survives it. Returns whether that is news.
bool preserveAcross(llvm::MachineInstr &Call, llvm::MCRegister Reg);

bool hasCall(const llvm::Function &F,
             llvm::function_ref<bool(const llvm::CallBase &)> Matches);
/// Whether \p F has or calls such a convention.
bool usesConvention(const llvm::Function &F,
                    llvm::function_ref<bool(llvm::CallingConv::ID)> Matches);

} // namespace fpchain

#endif
