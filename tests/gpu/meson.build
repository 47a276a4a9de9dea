gpu_test = {
  'dependencies': [cuvarargs_dep, cuda_runtime, nvrtc],
  'include_directories': include_directories('..'),
  'link_language': 'cpp',
}
gpu_tests = executable(
  'gpu_tests',
  nvcc_object.process('apply.cu', 'call.cu', 'graphs.cu', 'green_contexts.cu', 'jit.cu', 'launch.cu', 'records.cu', 'reduce.cu', 'residents.cu'),
  nvcc_object.process('types.cu', extra_args: '--expt-relaxed-constexpr'),  # for Eigen
  nvcc_object.process(anywhere, extra_args: ['-x', 'cu']),
  'programs.cpp',
  'tensors.cpp',
  heap,
  needs_gpu,
  cpp_args: tests_folder,
  override_options: 'optimization=0',
  link_with: tap_main,
  kwargs: gpu_test,
)
# Alone, since one case fills the GPU.
test('gpu', gpu_tests, env: own_cache, protocol: 'tap', suite: 'gpu', is_parallel: false, timeout: 600)

compute_sanitizer = find_program('compute-sanitizer', required: false)
if compute_sanitizer.found()
  # Some cases make CUDA refuse a call on purpose.
  sanitizer_options = ['--error-exitcode=1', '--report-api-errors=no', '--log-file=/dev/stderr']
  test(
    'gpu under compute-sanitizer',
    compute_sanitizer,
    args: [sanitizer_options, gpu_tests, '--test-suite-exclude=unsanitized'],
    env: own_cache + {'SANITIZED': '1'},
    protocol: 'tap',
    suite: ['gpu', 'long'],
    timeout: 1800,
  )
endif

soak = executable('soak', nvcc_object.process('soak.cu'), needs_gpu, link_with: tap_main, kwargs: gpu_test)
test('soak', soak, protocol: 'tap', suite: ['gpu', 'long'], is_parallel: false, timeout: 1800)

other_gpu = custom_target(
  output: 'other_gpu.o',
  input: 'other_gpu.cu',
  depfile: 'other_gpu.d',
  command: [nvcc, nvcc_any_gpu_flags, '-gencode=arch=compute_75,code=sm_75', nvcc_compile],
)
programs = {
  'SCENARIOS': executable('scenarios', nvcc_object.process('scenarios.cu'), other_gpu, kwargs: gpu_test),
}

parts = {}
foreach variant, flags : {'plain': [], 'rdc': ['-rdc=true'], 'plugin': ['-DPLUGIN', '-Xcompiler=-fPIC']}
  foreach part, own_flags : {'1': [], '10': ['--default-stream=per-thread']}
    name = variant + part
    object = custom_target(
      output: name + '.o',
      input: 'part.cu',
      depfile: name + '.d',
      command: [nvcc, nvcc_flags, flags, own_flags, '-DPART=' + part, nvcc_compile],
    )
    parts += {name: object}
  endforeach
endforeach
device_link = custom_target(
  output: 'device_link.o',
  input: [parts['rdc1'], parts['rdc10']],
  command: [nvcc, nvcc_flags, '-dlink', '@INPUT@', '-o', '@OUTPUT@'],
)
child_kernel = custom_target(
  output: 'child_kernel.o',
  input: 'child_kernel.cu',
  depfile: 'child_kernel.d',
  command: [nvcc, nvcc_flags, '-rdc=true', nvcc_compile],
)
child_link = custom_target(
  output: 'child_link.o',
  input: child_kernel,
  command: [nvcc, nvcc_flags, '-dlink', '@INPUT@', '-o', '@OUTPUT@'],
)
programs += {
  'CHILD_KERNEL': executable('child_kernel', child_kernel, child_link, link_args: '-lcudadevrt', kwargs: cuda_program),
  # This one links the runtime as a shared library; all the others, statically.
  'TWO_PARTS': executable(
    'two_parts',
    parts['plain1'],
    parts['plain10'],
    dependencies: [cuvarargs_dep, cpp.find_library('cudart', dirs: cuda_lib)],
    link_language: 'cpp',
  ),
  'TWO_PARTS_RDC': executable('two_parts_rdc', parts['rdc1'], parts['rdc10'], device_link, kwargs: cuda_program),
  'FIRST_PLUGIN': shared_module('first_plugin', parts['plugin1'], kwargs: cuda_program),
  'SECOND_PLUGIN': shared_module('second_plugin', parts['plugin10'], kwargs: cuda_program),
}

paths = own_cache
needed = []
foreach variable, program : programs
  paths += {variable: program.full_path()}
  needed += program
endforeach
test(
  'gpu, in processes of their own',
  executable('process_tests', 'processes.cpp', needs_gpu, link_with: tap_main, kwargs: gpu_test),
  env: paths,
  depends: needed,
  protocol: 'tap',
  suite: 'gpu',
  timeout: 600,
)
