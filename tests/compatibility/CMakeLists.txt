add_executable(record_offsets record_offsets.cc)
target_link_libraries(record_offsets PRIVATE CUDAHeaders::CUDAHeaders)

# Each public header must compile by itself, without warnings, in the oldest supported standard.
function(stepscope_add_header_test header language compiler standard)
  add_test(NAME PublicHeaders.Compile/${header}/${standard}
           COMMAND ${compiler} -std=${standard} -pedantic-errors -Wall -Wextra -Werror -fsyntax-only
                   -I${PROJECT_SOURCE_DIR}/collectors/include -include stepscope/${header}
                   -x ${language} /dev/null)
endfunction()

stepscope_add_header_test(stepscope.h c ${CMAKE_C_COMPILER} c99)
foreach(header stepscope.h raii.h benchmark.h)
  stepscope_add_header_test(${header} c++ ${CMAKE_CXX_COMPILER} c++17)
endforeach()
