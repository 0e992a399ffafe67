# uelu_find_libtorch([VERSION]) makes the target `torch`, and sets Torch_VERSION.
#
# LibTorch's own package wants a CUDA toolkit for a CUDA build, and one that accepts our compiler.
# Nothing here compiles CUDA at build time, so for such a build this defines the target itself.
function(uelu_find_libtorch)
  find_path(root lib/libtorch_cpu.so
    PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH NO_DEFAULT_PATH NO_CACHE)
  if(NOT EXISTS "${root}/lib/libtorch_cuda.so")
    if(ARGC)
      set(version ${ARGV0} EXACT)
    endif()
    find_package(Torch ${version} REQUIRED GLOBAL)
    set(Torch_VERSION ${Torch_VERSION} PARENT_SCOPE)
    return()
  endif()

  include("${root}/share/cmake/Torch/TorchConfigVersion.cmake")
  if(ARGC AND NOT PACKAGE_VERSION VERSION_EQUAL ARGV0)
    message(FATAL_ERROR "${root} has LibTorch ${PACKAGE_VERSION}, but uelu was built with ${ARGV0}")
  endif()
  set(Torch_VERSION ${PACKAGE_VERSION} PARENT_SCOPE)
  add_library(torch INTERFACE IMPORTED GLOBAL)
  target_include_directories(torch INTERFACE
    "${root}/include" "${root}/include/torch/csrc/api/include")
  # Loading torch_cuda registers its operations. The environment has a LibTorch too, so this one
  # comes first in the search path.
  target_link_options(torch INTERFACE "LINKER:-rpath,${root}/lib")
  target_link_libraries(torch INTERFACE
    "-Wl,--push-state,--no-as-needed" "${root}/lib/libtorch_cuda.so" "-Wl,--pop-state"
    "${root}/lib/libtorch_cpu.so" "${root}/lib/libc10_cuda.so" "${root}/lib/libc10.so")

  # PyTorch's wheel has CUDA's libraries and headers beside it.
  file(GLOB beside LIST_DIRECTORIES true "${root}/../nvidia/cu[0-9][0-9]")
  find_path(cuda include/crt/host_defines.h PATHS ${beside} ENV CUDA_HOME NO_DEFAULT_PATH NO_CACHE)
  if(cuda)
    target_include_directories(torch INTERFACE "${cuda}/include")
    target_compile_definitions(torch INTERFACE UELU_CUDA_GRAPHS)
    target_link_options(torch INTERFACE "LINKER:-rpath,${cuda}/lib")
  endif()
endfunction()
