configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
foreach(suite codegen runtime tools benchmarks)
  add_test(NAME ${suite} COMMAND "${FPCHAIN_LLVM_BIN}/lit" -sv
    --show-unsupported "${CMAKE_CURRENT_BINARY_DIR}/${suite}")
endforeach()
