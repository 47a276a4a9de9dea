identity = meson.current_source_dir() / 'identity.cuh'
host_flags = nvcc_includes + cuda_flags
foreach name : ['g++', 'clang++']
  compiler = find_program(name, required: false)
  if compiler.found()
    arguments = [host_flags, '-std=c++17', '-fsyntax-only', '-include', identity, '-x', 'c++', '/dev/null']
    test('identity under ' + name, compiler, args: arguments, timeout: 120)
  endif
endforeach
test(
  'identity under both passes of nvcc',
  nvcc,
  args: [nvcc_flags, '-c', '-o', meson.current_build_dir() / 'identity.o', '-include', identity, '-x', 'cu', '/dev/null'],
  timeout: 120,
)
nvrtc_tests = executable(
  'nvrtc_tests',
  'nvrtc.cpp',
  cpp_args: [cuda_include_define, '-DIDENTITY_FILE="@0@"'.format(identity)],
  include_directories: '..',
  dependencies: [cuvarargs_dep, nvrtc],
  link_with: tap_main,
)
test('nvrtc', nvrtc_tests, protocol: 'tap', timeout: 120)

program_tests = executable(
  'program_tests',
  'programs.cpp',
  cpp_args: tests_folder,
  include_directories: '..',
  dependencies: [cuvarargs_dep, threads],
  link_with: [tap_main, simulated_driver],
  override_options: 'optimization=0',
)
test('programs', program_tests, env: own_cache, protocol: 'tap', timeout: 300, priority: 1)

test('mistakes', python, args: [files('mistakes.py'), 'g++', host_flags], protocol: 'tap', timeout: 300)
test('registers and loads', python, args: [files('resources.py'), nvcc.full_path(), '-std=c++17', nvcc_includes], timeout: 120)
