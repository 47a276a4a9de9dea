subdir('support')

golden = meson.current_source_dir() / 'golden'
host_tests = executable(
  'host_tests',
  'host/batch.cpp',
  'host/building.cpp',
  'host/bytes.cpp',
  'host/c_abi.cpp',
  'host/changing.cpp',
  'host/eigen.cpp',
  'host/odd_arguments.cpp',
  'host/tensors.cpp',
  'host/users_types.cpp',
  'host/values.cpp',
  'host/views.cpp',
  cpp_args: '-DGOLDEN_FOLDER="@0@"'.format(golden),
  link_with: tap_main,
  kwargs: host_test,
)
test('host', host_tests, protocol: 'tap', timeout: 300)
python = find_program('python3')
test('the format page suffices for an encoder', python, args: [files('encode_from_spec.py'), golden])
test('the direction of includes', python, args: files('includes.py'))
test('docs', python, args: files('docs.py'))
if has_python
  test(
    'python',
    interpreter,
    args: ['-m', 'pytest', '-q', '-s', '-p', 'no:cacheprovider', meson.current_source_dir() / 'python'],
    env: own_cache + {'PYTHONPATH': meson.project_build_root() / 'python'},
    depends: package,
    timeout: 600,
    priority: 2,
  )
endif
# These run on the simulated device, and on the GPU.
anywhere = files('anywhere/live_lists.cpp', 'anywhere/model.cpp', 'anywhere/waiting.cpp')
subdir('simulated')

if cpp.get_id() == 'clang'
  subdir('fuzz')
endif
if get_option('gpu_tests')
  subdir('compile')
  subdir('gpu')
  subdir('released')
endif
