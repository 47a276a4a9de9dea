project(
  'cuvarargs',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++17', 'buildtype=release', 'warning_level=3'],
)
cpp = meson.get_compiler('cpp')
threads = dependency('threads')
dl = cpp.find_library('dl')

# The library needs the toolkit's headers and none of its libraries. nvcc knows where both are,
# however it was installed.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc')
nvcc_plan = run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr()
cuda_include = '/usr/include'
cuda_flags = []
if nvcc_plan.contains('INCLUDES="-I')
  cuda_include = nvcc_plan.split('INCLUDES="-I')[1].split('"')[0]
  cuda_flags = ['-isystem' + cuda_include / 'cccl', '-isystem' + cuda_include]
endif
cuda_headers = declare_dependency(compile_args: cuda_flags)
cuda_lib = cuda_include / '..' / 'lib'

public_includes = include_directories('include', 'device')
nvrtc_headers = files(
  'device/cuvarargs/detail/codec.cuh',
  'device/cuvarargs/detail/fault.cuh',
  'device/cuvarargs/detail/named.cuh',
  'device/cuvarargs/detail/span_codecs.cuh',
  'device/cuvarargs/detail/steering.cuh',
  'device/cuvarargs/group_range.cuh',
  'device/cuvarargs/jagged.cuh',
  'device/cuvarargs/reader.cuh',
  'device/cuvarargs/reader_core.cuh',
  'device/cuvarargs/tensor.cuh',
  'include/cuvarargs/detail/base.hpp',
  'include/cuvarargs/detail/list_view.hpp',
  'include/cuvarargs/detail/type_bits.hpp',
  'include/cuvarargs/detail/type_name.hpp',
  'include/cuvarargs/format.h',
  'include/cuvarargs/identity.hpp',
  'include/cuvarargs/status.h',
  'include/cuvarargs/strided.hpp',
  'include/cuvarargs/text.hpp',
  'include/cuvarargs/tuning.hpp',
  'include/cuvarargs/varargs.hpp',
)
subdir('lib')

cuvarargs_dep = declare_dependency(
  link_with: libcuvarargs,
  include_directories: public_includes,
  dependencies: cuda_headers,
)
meson.override_dependency('cuvarargs', cuvarargs_dep)

install_subdir('include/cuvarargs', install_dir: get_option('includedir'))
install_subdir('device/cuvarargs', install_dir: get_option('includedir'))
subdir('packaging')

if get_option('tests') and not meson.is_subproject()
  subdir('tests')
  if get_option('gpu_tests')
    subdir('docs/examples')
    subdir('bench')
  endif
endif
