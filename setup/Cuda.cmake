# CUDA is compiled at run time by NVRTC, and its libraries are opened at run time. So the build needs
# only the text of our kernels, and two of NVIDIA's headers.

# uelu_embed_cuda(target file.cu name) embeds a kernel's text as uelu::cuda::<name>.
function(uelu_embed_cuda target file name)
  uelu_embed_text(${target} ${file} uelu::cuda ${name})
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
