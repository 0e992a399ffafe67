# uelu as a conda package, for the CPU. Build it with build.sh, which supplies the versions.
package:
  name: uelu
  version: ${{ env.get("UELU_VERSION") }}

source:
  path: ../..

build:
  script:
    env:
      CMAKE_BUILD_PARALLEL_LEVEL: ${{ env.get("CMAKE_BUILD_PARALLEL_LEVEL") }}
    content: |
      source setup/process.sh
      source setup/environment.sh
      ensure_gnuplot_iostream "$BUILD_PREFIX"
      cmake -S . -B build -G Ninja -DUELU_BUILD_TESTS=OFF \
        -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" \
        -DUELU_GNUPLOT_IOSTREAM_DIR="$BUILD_PREFIX/include"
      cmake --build build
      cmake --install build --strip
      install setup/conda/post-link.sh "$PREFIX/bin/.uelu-post-link.sh"

requirements:
  build:
    - gcc_${{ target_platform }} ${{ gcc }}
    - gxx_${{ target_platform }} ${{ gxx }}
    - sysroot_${{ target_platform }} 2.28.* # the oldest glibc that it runs on, as for LibTorch
    - cmake
    - ninja
    - pkg-config
  host:
    - cli11
    - cuda-cudart-dev_linux-64
    - cuda-nvrtc-dev
    - icu
    - libabseil
    - libarchive
    - libarrow
    - libblas * *openblas
    - libboost-devel
    - libcurl
    - libhwy
    - libopencv
    - libparquet
    - libtorch ${{ libtorch }} cpu_generic*
    - nlohmann_json
    - onednn
    - oniguruma
    - openssl
    - tomlplusplus
  # The libraries above add themselves here. These lines add gnuplot, and choose among builds.
  run:
    - gnuplot ${{ gnuplot }}
    - libblas * *openblas
    - libtorch * cpu_generic*
  ignore_run_exports:
    from_package: # of which only headers are used
      - cuda-cudart-dev_linux-64
      - cuda-nvrtc-dev

tests:
  - script:
      - uelu-host run --profile smoke --offline --data-dir data
      - test -s smoke_outputs/figures/paired_differences.png
      # The front door, on synthetic text and with short runs.
      - >-
        uelu-host run --formula 'mine=z * sigmoid(z + 1)' --activations gelu mine --max-seeds 6
        --set dataset=synthetic --set max_iters=20 --set warmup_iters=2 --offline --data-dir data
      - grep mine compare_outputs/comparisons.csv
  - requirements:
      run:
        - gxx ${{ gxx }}
        - cmake
        - ninja
    script:
      - uelu-host new activation mine | sh
      - uelu-host validate mine/mine.so
      - uelu-host new experiment net | sh
      - >-
        uelu-host run net/net.toml --dry-run-modules --set dataset=synthetic --seeds 1
        --offline --data-dir data

about:
  summary: Compares activation functions by training models with them
