embedded_headers = custom_target(
  output: 'embedded_headers.hpp',
  input: nvrtc_headers,
  command: [find_program('embed_headers.sh'), '@INPUT@'],
  capture: true,
)

library_sources = files(
  'abi/batch.cpp',
  'abi/build.cpp',
  'abi/errors.cpp',
  'abi/functor.cpp',
  'abi/launch.cpp',
  'abi/memory.cpp',
  'abi/nvrtc.cpp',
  'abi/program.cpp',
  'abi/push_format.cpp',
  'abi/read.cpp',
  'abi/records.cpp',
  'abi/types.cpp',
  'abi/watch.cpp',
  'batch/column_text.cpp',
  'batch/footprint.cpp',
  'batch/interleaving.cpp',
  'batch/item_maker.cpp',
  'batch/overlap.cpp',
  'batch/strides.cpp',
  'compile/disk_cache.cpp',
  'compile/included_files.cpp',
  'compile/kernel_source.cpp',
  'compile/nvrtc.cpp',
  'compile/ptx.cpp',
  'driver/check.cpp',
  'driver/driver.cpp',
  'driver/mailbox.cpp',
  'driver/trace.cpp',
  'launch/finished_list.cpp',
  'launch/kept_list.cpp',
  'launch/kernel.cpp',
  'launch/layout.cpp',
  'launch/list_argument.cpp',
  'launch/live_list.cpp',
  'launch/parameters.cpp',
  'launch/pointer_check.cpp',
  'launch/program.cpp',
  'launch/program_kernel.cpp',
  'launch/resident.cpp',
  'memory/context.cpp',
  'memory/graph_holds.cpp',
  'memory/pool.cpp',
  'memory/stock.cpp',
  'memory/transfer.cpp',
  'messages/fault_text.cpp',
  'messages/list_text.cpp',
  'types/class_names.cpp',
  'types/failure.cpp',
  'types/declared_types.cpp',
  'types/format_string.cpp',
  'types/record_fields.cpp',
  'types/signature.cpp',
  'types/type_text.cpp',
)

library_flags = ['-DCUVARARGS_BUILD_TOOLKIT="@0@"'.format(cuda_include / '..')]
# g++ 12 warns wrongly within fmt 9.
library_flags += cpp.get_supported_arguments('-Wno-stringop-overflow')

link_flags = []
fmt = dependency('fmt', version: '>=9')
if is_wheel
  fmt = fmt.partial_dependency(compile_args: true, includes: true)
  library_flags += '-DFMT_HEADER_ONLY'
  # Where NVIDIA's wheels and conda put NVRTC. meson-python ignores install_rpath.
  link_flags += '-Wl,-rpath,$ORIGIN/../nvidia/cu13/lib:$ORIGIN/../nvidia/cuda_nvrtc/lib:$ORIGIN/../../..'
endif

exports = meson.current_source_dir() / 'cuvarargs.map'
libcuvarargs = shared_library(
  'cuvarargs',
  library_sources,
  embedded_headers,
  include_directories: public_includes,
  dependencies: [cuda_headers, fmt, threads, dl],
  # The version script hides all but the C ABI; these let the compiler rely on that.
  cpp_args: ['-fno-semantic-interposition', '-fvisibility-inlines-hidden', '-fno-plt'] + library_flags,
  # CUDA may call a graph's destructors at any time, so dlclose must leave their code in place.
  link_args: ['-Wl,--version-script=' + exports, '-Wl,-z,nodelete'] + link_flags,
  link_depends: exports,
  # Most of a file's time would go to the headers that all share.
  override_options: ['unity=on', 'unity_size=28'],
  soversion: '1',
  install: true,
  install_dir: library_folder,
)
