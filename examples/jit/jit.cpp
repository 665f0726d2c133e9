// An ORC JIT whose generated functions have whole stacks, and names, in -p
// profiles and in perf. Two calls do it; the rest is any JIT's.
//
//   fpchain-jit [ROUNDS]
#include "fpchain/llvm.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;
using namespace llvm::orc;

// Nothing here asks for frame pointers.
static constexpr StringLiteral Program = R"(
define i64 @collatz_steps(i64 %start) {
entry:
  br label %loop
loop:
  %n = phi i64 [ %start, %entry ], [ %next, %loop ]
  %steps = phi i64 [ 0, %entry ], [ %more, %loop ]
  %odd = trunc i64 %n to i1
  %triple = mul i64 %n, 3
  %up = add i64 %triple, 1
  %down = lshr i64 %n, 1
  %next = select i1 %odd, i64 %up, i64 %down
  %more = add i64 %steps, 1
  %done = icmp eq i64 %next, 1
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

define i64 @total_steps(i64 %rounds) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %steps = call i64 @collatz_steps(i64 %i)
  %total = add i64 %sum, %steps
  %next = add i64 %i, 1
  %done = icmp sge i64 %i, %rounds
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %total
}
)";

int main(int argc, char **argv) {
  ExitOnError Check("fpchain-jit: ");
  int64_t Rounds = 3000000;
  if (argc > 2 || (argc == 2 && StringRef(argv[1]).getAsInteger(10, Rounds)))
    Check(createStringError("usage: fpchain-jit [ROUNDS]"));

  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  fpchain::enableCodeGen();
  std::unique_ptr<LLJIT> JIT = Check(LLJITBuilder().create());
  fpchain::registerJITCode(cast<ObjectLinkingLayer>(JIT->getObjLinkingLayer()));

  auto Context = std::make_unique<LLVMContext>();
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseAssemblyString(Program, Problem, *Context);
  if (!M)
    Check(createStringError(Problem.getMessage()));
  Check(JIT->addIRModule({std::move(M), std::move(Context)}));

  auto *TotalSteps =
      Check(JIT->lookup("total_steps")).toPtr<int64_t(int64_t)>();
  outs() << TotalSteps(Rounds) << '\n';
}
