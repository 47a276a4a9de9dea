executable(
  'benchmarks',
  'building.cpp',
  'harness.cpp',
  nvcc_object.process('keeping.cu', 'launching.cu', 'reading.cu', 'tensors.cu'),
  dependencies: [cuvarargs_dep, cuda_runtime, dependency('fmt')],
  build_by_default: false,
)
