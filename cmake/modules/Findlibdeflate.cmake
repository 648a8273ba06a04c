include(StepscopeFindLibrary)
stepscope_find_library(libdeflate::libdeflate HEADER libdeflate.h LIBRARY deflate
                       VERSION_MACROS LIBDEFLATE_VERSION_STRING)
