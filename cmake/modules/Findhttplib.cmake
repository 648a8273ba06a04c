include(StepscopeFindLibrary)
stepscope_find_library(httplib::httplib HEADER httplib.h VERSION_MACROS CPPHTTPLIB_VERSION
                       HINTS ${STEPSCOPE_CACHE_DIR}/httplib)
