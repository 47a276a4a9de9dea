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
  'abi/launch.cpp',
  'abi/memory.cpp',
  'abi/nvrtc.cpp',
  'abi/push_format.cpp',
  'abi/read.cpp',
  'abi/types.cpp',
  'abi/watch.cpp',
  'driver/check.cpp',
  'driver/driver.cpp',
  'driver/mailbox.cpp',
  'launch/finished_list.cpp',
  'launch/kept_list.cpp',
  'launch/kernel.cpp',
  'launch/live_list.cpp',
  'launch/overlap.cpp',
  'launch/parameters.cpp',
  'launch/pointer_check.cpp',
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
  'types/format_string.cpp',
  'types/signature.cpp',
  'types/type_text.cpp',
)

exports = meson.current_source_dir() / 'cuvarargs.map'
libcuvarargs = shared_library(
  'cuvarargs',
  library_sources,
  embedded_headers,
  include_directories: public_includes,
  dependencies: [cuda_headers, dependency('fmt', version: '>=9'), threads, dl],
  # The version script hides all but the C ABI; these let the compiler rely on that.
  cpp_args: ['-fno-semantic-interposition', '-fvisibility-inlines-hidden', '-fno-plt'],
  # CUDA may call a graph's destructors at any time, so dlclose must leave their code in place.
  link_args: ['-Wl,--version-script=' + exports, '-Wl,-z,nodelete'],
  link_depends: exports,
  soversion: '1',
  install: true,
)
