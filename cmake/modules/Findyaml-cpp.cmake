include(StepscopeFindLibrary)
stepscope_find_library(yaml-cpp::yaml-cpp HEADER yaml-cpp/yaml.h LIBRARY yaml-cpp
                       VERSION_PKGCONFIG yaml-cpp)
