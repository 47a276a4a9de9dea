project(
  'cuvarargs',
  'cpp',
  version: '0.2.0',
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
  'device/cuvarargs/batch/columns.hpp',
  'device/cuvarargs/batch/elementwise.cuh',
  'device/cuvarargs/batch/parts.cuh',
  'device/cuvarargs/batch/reduce.cuh',
  'device/cuvarargs/batch/registers.cuh',
  'device/cuvarargs/batch/run_chunks.cuh',
  'device/cuvarargs/batch/table.hpp',
  'device/cuvarargs/format/base.hpp',
  'device/cuvarargs/format/described.hpp',
  'device/cuvarargs/format/error.hpp',
  'device/cuvarargs/format/format.h',
  'device/cuvarargs/format/identity.hpp',
  'device/cuvarargs/format/known_layout.hpp',
  'device/cuvarargs/format/list_view.hpp',
  'device/cuvarargs/format/record.hpp',
  'device/cuvarargs/format/status.h',
  'device/cuvarargs/format/steering.hpp',
  'device/cuvarargs/format/strided.hpp',
  'device/cuvarargs/format/text.hpp',
  'device/cuvarargs/format/tuning.hpp',
  'device/cuvarargs/format/type_bits.hpp',
  'device/cuvarargs/format/type_name.hpp',
  'device/cuvarargs/format/type_rules.hpp',
  'device/cuvarargs/format/varargs.hpp',
  'device/cuvarargs/reader.cuh',
  'device/cuvarargs/reader/codec.cuh',
  'device/cuvarargs/reader/declaration.cuh',
  'device/cuvarargs/reader/fault.cuh',
  'device/cuvarargs/reader/flat.cuh',
  'device/cuvarargs/reader/group_range.cuh',
  'device/cuvarargs/reader/jagged.cuh',
  'device/cuvarargs/reader/named.cuh',
  'device/cuvarargs/reader/optional_codec.cuh',
  'device/cuvarargs/reader/print.cuh',
  'device/cuvarargs/reader/record.cuh',
  'device/cuvarargs/reader/small_list.cuh',
  'device/cuvarargs/reader/span_codecs.cuh',
  'device/cuvarargs/reader/tensor.cuh',
  'device/cuvarargs/reader/varargs_reader.cuh',
  'device/cuvarargs/reader_core.cuh',
)

is_wheel = get_option('wheel')
has_python = is_wheel or get_option('python') != ''
if has_python
  interpreter = import('python').find_installation(get_option('python'), pure: false)
endif
library_folder = is_wheel ? interpreter.get_install_dir(subdir: 'cuvarargs') : get_option('libdir')
header_folder = is_wheel ? library_folder / 'include' : get_option('includedir')
header_tag = is_wheel ? 'runtime' : 'devel'
subdir('lib')

cuvarargs_dep = declare_dependency(
  link_with: libcuvarargs,
  include_directories: public_includes,
  dependencies: cuda_headers,
)
meson.override_dependency('cuvarargs', cuvarargs_dep)
meson.override_dependency(
  'cuvarargs-host',
  declare_dependency(dependencies: cuvarargs_dep, link_args: ['-L' + cuda_lib, '-lcudart']),
)

install_subdir('include/cuvarargs', install_dir: header_folder, install_tag: header_tag)
install_subdir('device/cuvarargs', install_dir: header_folder, install_tag: header_tag)
if not is_wheel
  subdir('packaging')
endif
if has_python
  subdir('python/cuvarargs')
endif

if get_option('tests') and not meson.is_subproject()
  subdir('tests')
  if get_option('gpu_tests')
    subdir('docs/examples')
    subdir('bench')
  endif
endif
