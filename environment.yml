# Everything that uelu builds and runs with. The ./uelu launcher installs it.
name: uelu
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=15
  - gxx=15
  - cmake=4
  - ninja=1
  - ccache=4
  - pkg-config
  - pip
  - libtorch=2.13.*=cpu_generic*
  - libblas=*=*openblas
  - libboost-devel=1.91
  - tomlplusplus=3.3
  - nlohmann_json=3.12
  - cli11=2.7
  - libabseil=20260526
  - libhwy=1.4
  - onednn=3.13
  - cuda-cudart-dev_linux-64=13 # for cuda.h alone, on any processor
  - cuda-nvrtc-dev=13
  - cuda-nvdisasm=13 # for the tests of the kernels' machine code
  - gnuplot=6.0
  - libcurl=8
  - libarchive=3.8
  - libopencv=5.0
  - libarrow=25
  - libparquet=25
  - openssl=3
  - icu=78
  - oniguruma=6.9
  - gtest=1.17
  - gmock=1.17
  - rapidcheck=2023.4
  - benchmark=1.9
