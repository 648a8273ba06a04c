include(StepscopeFindLibrary)
stepscope_find_library(libxcrypt::crypt HEADER crypt.h LIBRARY crypt
                       VERSION_MACROS XCRYPT_VERSION_STR)
