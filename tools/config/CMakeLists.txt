target_sources(fpchain PRIVATE Config.cpp)
target_link_libraries(fpchain PRIVATE fpchain-driver)
