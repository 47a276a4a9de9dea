embedded_headers = custom_target(
  output: 'embedded_headers.hpp',
  input: nvrtc_headers,
  command: [find_program('embed_headers.sh'), '@INPUT@'],
  capture: true,
)

library_sources = files(
  'abi/build.cpp',
  'abi/errors.cpp',
  'abi/launch.cpp',
  'abi/memory.cpp',
  'abi/nvrtc.cpp',
  'abi/push_format.cpp',
  'abi/read.cpp',
  'abi/types.cpp',
  'cuda/check.cpp',
  'cuda/driver.cpp',
  'cuda/mailbox.cpp',
  'failure.cpp',
  'launch/kernel.cpp',
  'launch/parameters.cpp',
  'launch/pointer_check.cpp',
  'launch/resident.cpp',
  'launch/signature.cpp',
  'memory/context.cpp',
  'memory/fences.cpp',
  'memory/graph_holds.cpp',
  'memory/pool.cpp',
  'memory/slab.cpp',
  'text/class_names.cpp',
  'text/fault_text.cpp',
  'text/format_string.cpp',
  'text/list_text.cpp',
  'text/type_text.cpp',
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
  version: meson.project_version(),
  soversion: '0',
  install: true,
)
