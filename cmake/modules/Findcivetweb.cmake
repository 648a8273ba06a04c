include(StepscopeFindLibrary)
stepscope_find_library(civetweb::civetweb HEADER civetweb.h LIBRARY civetweb
                       VERSION_MACROS CIVETWEB_VERSION)
