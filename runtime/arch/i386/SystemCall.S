#include "arch/Assembly.inc"

// A sixth argument would travel in ebp, so there is none.
FUNCTION fpchain_system_call
  SAVE %ebx
  SAVE %esi
  SAVE %edi
  mov 16(%esp), %eax
  mov 20(%esp), %ebx
  mov 24(%esp), %ecx
  mov 28(%esp), %edx
  mov 32(%esp), %esi
  mov 36(%esp), %edi
  int $0x80
  RESTORE %edi
  RESTORE %esi
  RESTORE %ebx
  ret
END fpchain_system_call
