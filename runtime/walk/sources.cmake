foreach(name Api Jit Modules PerfMap Process Thread)
  list(APPEND FPCHAIN_RUNTIME_SOURCES walk/${name}.cpp)
endforeach()
