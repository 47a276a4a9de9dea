foreach name : [
  'changing_values',
  'concatenate',
  'count_and_ints',
  'device_function',
  'expression',
  'fused_adam',
  'monte_carlo',
  'own_types',
  'placements',
  'row_hash',
  'two_dimensional',
]
  example = executable(name, nvcc_object.process(name + '.cu'), kwargs: cuda_program)
  test('example ' + name, on_gpu, args: [has_gpu, example], env: own_cache, suite: 'gpu')
endforeach

demo = executable('demo', nvcc_object.process('demo.cu'), kwargs: cuda_program)
test('demo', find_program('sh'), args: ['-c', '"$0" 10 11 2.5 | grep -x "sum: 23.5"', demo])

add_languages('c', native: false)
fatbin = custom_target(
  output: 'kernel.fatbin',
  input: 'driver_api/kernel.cu',
  command: [nvcc, nvcc_flags, '-fatbin', '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: true,
)
from_c = executable(
  'from_c',
  'driver_api/main.c',
  dependencies: [cuvarargs_dep, cuda_headers],
  link_args: [cuda_library_paths, '-lcuda'],
  override_options: 'c_std=c99',
)
test('example driver_api', on_gpu, args: [has_gpu, from_c, fatbin], suite: 'gpu')
