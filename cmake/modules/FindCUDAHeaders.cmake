# Defines CUDAHeaders::CUDAHeaders: the driver, CUPTI and NVTX headers. The library loads the job's
# own copies of these at run time, so a toolkit is optional. STEPSCOPE_CUDA_INCLUDE_DIR selects
# a directory of headers in place of the toolkit's.
include(FindPackageHandleStandardArgs)

if(NOT STEPSCOPE_CUDA_INCLUDE_DIR)
  find_package(CUDAToolkit ${CUDAHeaders_FIND_VERSION} QUIET)
  file(GLOB cached_include_dirs ${STEPSCOPE_CACHE_DIR}/cuda/targets/*/include)
  if(CUDAToolkit_FOUND)
    list(PREPEND cached_include_dirs ${CUDAToolkit_INCLUDE_DIRS})
  endif()
  find_path(STEPSCOPE_CUDA_INCLUDE_DIR cuda.h HINTS ${cached_include_dirs})
endif()

if(EXISTS ${STEPSCOPE_CUDA_INCLUDE_DIR}/cuda.h)
  find_path(CUDAHeaders_CUPTI_INCLUDE_DIR cupti_activity.h NO_CACHE HINTS
            ${STEPSCOPE_CUDA_INCLUDE_DIR} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
  find_path(CUDAHeaders_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h NO_CACHE
            HINTS ${STEPSCOPE_CUDA_INCLUDE_DIR})
  # CUDA_VERSION is 1000 * major + 10 * minor.
  file(STRINGS ${STEPSCOPE_CUDA_INCLUDE_DIR}/cuda.h CUDAHeaders_VERSION
       REGEX "^#define CUDA_VERSION ")
  string(REGEX REPLACE "^.* ([0-9]+)0([0-9])0$" "\\1.\\2" CUDAHeaders_VERSION
         "${CUDAHeaders_VERSION}")
endif()

find_package_handle_standard_args(CUDAHeaders VERSION_VAR CUDAHeaders_VERSION
  REQUIRED_VARS STEPSCOPE_CUDA_INCLUDE_DIR CUDAHeaders_CUPTI_INCLUDE_DIR
                CUDAHeaders_NVTX_INCLUDE_DIR
  REASON_FAILURE_MESSAGE
    "Install the CUDA toolkit, or set CUDAToolkit_ROOT or STEPSCOPE_CUDA_INCLUDE_DIR.")
if(CUDAHeaders_FOUND AND NOT TARGET CUDAHeaders::CUDAHeaders)
  add_library(CUDAHeaders::CUDAHeaders INTERFACE IMPORTED)
  target_include_directories(CUDAHeaders::CUDAHeaders INTERFACE ${STEPSCOPE_CUDA_INCLUDE_DIR}
    ${CUDAHeaders_CUPTI_INCLUDE_DIR} ${CUDAHeaders_NVTX_INCLUDE_DIR})
endif()
