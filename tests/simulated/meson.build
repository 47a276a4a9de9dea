# The library finds this under the real driver's name, already loaded.
simulated_driver = shared_library(
  'cuda',
  'controls.cpp',
  'driver.cpp',
  'runtime.cpp',
  soversion: '1',
  kwargs: host_test,
)
simulated = host_test + {'link_with': [tap_main, simulated_driver]}

simulated_tests = executable(
  'simulated_tests',
  anywhere,
  'declarations.cpp',
  'lifetimes.cpp',
  'random_use.cpp',
  'records.cpp',
  'refusals.cpp',
  'type_agreement.cpp',
  'ways_to_launch.cpp',
  kwargs: simulated,
)
test('simulated', simulated_tests, args: '--test-suite-exclude=alone', protocol: 'tap', timeout: 600)
test('simulated, alone', simulated_tests, args: '--test-suite=alone', protocol: 'tap')

if get_option('b_sanitize') == 'none'
  allocation_tests = executable('allocation_tests', 'allocations.cpp', heap, kwargs: simulated)
  test('allocations', allocation_tests, protocol: 'tap')

  on_simulated = host_test + {'link_with': simulated_driver, 'override_options': ['optimization=0']}
  programs = [
    executable('no_exceptions', 'no_exceptions.cpp', cpp_args: ['-fno-exceptions', '-fno-rtti'], kwargs: on_simulated),
    executable('observed', 'observed.cpp', cpp_args: '-g', kwargs: on_simulated),
    shared_module('profiler', 'profiler.cpp', dependencies: cuda_headers),
  ]
  test('whole programs', python, args: [files('programs.py'), programs, gdb_printer], protocol: 'tap')
endif
