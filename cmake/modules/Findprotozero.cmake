include(StepscopeFindLibrary)
stepscope_find_library(protozero::protozero HEADER protozero/version.hpp
                       VERSION_MACROS PROTOZERO_VERSION_STRING)
