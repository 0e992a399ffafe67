# CUDA is compiled at run time by NVRTC, and its libraries are opened at run time. So the build needs
# only the text of our kernels, and two of NVIDIA's headers.

# uelu_embed_cuda(target file.cu name) lets the target include "<path>/file.cu.hpp", which defines
# the string uelu::cuda::<name>: the file's text, with the files that it includes in their places.
function(uelu_embed_cuda target file name)
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set(text "#include \"${path}\"\n")
  while(text MATCHES "#include \"([^\"]+)\"\n")
    set(included "${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1}")
    file(READ "${included}" content)
    string(REPLACE "${CMAKE_MATCH_0}" "${content}" text "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${included}")
  endwhile()
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/embedded/${path}.hpp" @ONLY CONTENT [[
#pragma once
namespace uelu::cuda {
inline constexpr char @name@[] = R"cuda(@text@)cuda";
}
]])
  target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}/embedded")
endfunction()

# uelu_use_nvidia_headers(target) finds cuda.h and nvrtc.h, in the environment or in a CUDA toolkit.
# Their folders are searched last, so that a CUDA LibTorch's own headers are not mixed with others.
function(uelu_use_nvidia_headers target)
  foreach(header cuda nvrtc)
    find_path(UELU_${header}_INCLUDE_DIR ${header}.h REQUIRED
      PATHS ENV CUDA_HOME /usr/local/cuda
      PATH_SUFFIXES targets/x86_64-linux/include targets/sbsa-linux/include include)
    target_compile_options(${target} PRIVATE "-idirafter${UELU_${header}_INCLUDE_DIR}")
  endforeach()
endfunction()
