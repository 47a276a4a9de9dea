executable(
  'benchmarks',
  'building.cpp',
  'compiling.cpp',
  'harness.cpp',
  'scaling.cpp',
  nvcc_object.process('declared.cu', 'graphs.cu', 'in_place.cu', 'interfaces.cu', 'keeping.cu', 'kinds.cu', 'launching.cu', 'programs.cu', 'reading.cu', 'real_tensors.cu', 'tensors.cu', extra_args: ['-O3', '-DBENCH_FOLDER="@0@"'.format(meson.current_source_dir())]),
  # g++ 12 warns wrongly within fmt 9.
  cpp_args: ['-Wno-stringop-overflow', cuda_include_define, '-DNVCC="@0@"'.format(nvcc.full_path() + ' ' + ' '.join(nvcc_includes))],
  include_directories: '../tests',
  dependencies: [cuvarargs_dep, cuda_runtime, nvrtc, dependency('fmt')],
  build_by_default: false,
)

executable(
  'launch_from_c',
  'launch_from_c.cpp',
  include_directories: '../tests',
  dependencies: [cuvarargs_dep, cuda_runtime],
  build_by_default: false,
)
