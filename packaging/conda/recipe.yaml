# rattler-build build -r packaging/conda -c conda-forge
context:
  version: 0.2.0
  cuda: "13.0"

recipe:
  name: cuvarargs
  version: ${{ version }}

source:
  path: ../..

about:
  summary: Variable argument lists for CUDA kernels
  license: Apache-2.0
  license_file: LICENSE

# nvcc is a host requirement, as the installed files name its folders, and conda moves only those.
outputs:
  - package:
      name: libcuvarargs
    build:
      script: |
        meson setup build-conda --prefix "$PREFIX" --libdir lib -Dtests=false
        meson install -C build-conda
    requirements:
      build: [gxx_linux-64 14.*, meson, ninja, pkg-config]
      host: ["cuda-version =${{ cuda }}", cuda-nvcc, cuda-nvrtc-dev, cuda-nvtx-dev, fmt]
      run: [cuda-nvrtc, cuda-cccl, cuda-cudart-dev, "cuda-version >=${{ cuda }},<14"]
    tests:
      - script: |
          $CXX -std=c++17 tests/consumer/host.cpp $(pkg-config --cflags --libs cuvarargs-host) -o host
          LD_LIBRARY_PATH=$PREFIX/lib ./host
        requirements:
          run: [gxx_linux-64 14.*, pkg-config, cuda-crt]
        files:
          source: [tests/consumer/host.cpp]

  - package:
      name: cuvarargs
    build:
      script: $PYTHON -m pip install --no-deps --no-build-isolation .
    requirements:
      build: [gxx_linux-64 14.*, meson, ninja, pkg-config]
      host: ["cuda-version =${{ cuda }}", cuda-nvcc, cuda-nvrtc-dev, cuda-nvtx-dev, fmt, python 3.12.*, pip, meson-python, nanobind]
      run: [python, cuda-nvrtc, cuda-cccl, cuda-cudart-dev, "cuda-version >=${{ cuda }},<14"]
    tests:
      - script: python -c 'import cuvarargs; cuvarargs.elementwise("float& x", "x *= 2").compile(90)'
