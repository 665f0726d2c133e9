// A compiler that embeds LLVM: compiler FILE.ll MODE prints the optimized IR,
// and then the assembly.
#include "fpchain/llvm.h"

#include "llvm-c/Core.h"
#include "llvm-c/Target.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

static void optimize(Module &M) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Cycles;
  ModuleAnalysisManager Modules;
  PassBuilder Builder;
  fpchain::addToPipelines(Builder);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Cycles);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Cycles, Modules);
  Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O1).run(M, Modules);
}

int main(int, char **argv) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  fpchain::enableCodeGen();
  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(argv[1], Problem, Context);
  if (StringRef(argv[2]) == "calls")
    fpchain::setFrames(*M, FPCHAIN_FRAMES_CALLS);
  optimize(*M);
  (outs() << *M).flush();

  const char *Triple = "x86_64-linux-gnu";
  LLVMTargetRef Target;
  char *Error;
  if (LLVMGetTargetFromTriple(Triple, &Target, &Error))
    return 1;
  LLVMTargetMachineRef Machine =
      LLVMCreateTargetMachine(Target, Triple, "", "", LLVMCodeGenLevelDefault,
                              LLVMRelocPIC, LLVMCodeModelDefault);
  return LLVMTargetMachineEmitToFile(Machine, wrap(M.get()), "-",
                                     LLVMAssemblyFile, &Error);
}
