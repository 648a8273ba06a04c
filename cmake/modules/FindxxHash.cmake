include(StepscopeFindLibrary)
stepscope_find_library(xxHash::xxhash HEADER xxhash.h
                       VERSION_MACROS XXH_VERSION_MAJOR XXH_VERSION_MINOR XXH_VERSION_RELEASE)
