// The functions of the ABI that unwind. The including file defines the macro
// STUB_BODY; see throw/Frame.h.

.macro STUB symbol, function
#ifdef FPCHAIN_WRAP
  FUNCTION __wrap_\symbol
  STUB_BODY \function
  END __wrap_\symbol
#else
  FUNCTION \symbol, default
  STUB_BODY \function
  END \symbol
#endif
.endm

STUB __cxa_throw, __fpchain_throw
STUB __cxa_rethrow, __fpchain_rethrow
STUB _ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE, __fpchain_rethrow_pointer
STUB _Unwind_Resume, __fpchain_resume
