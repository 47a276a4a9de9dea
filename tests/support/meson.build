cpp.has_header('doctest/doctest.h', required: true)
tap_main = static_library('tap_main', 'main.cpp', override_options: 'optimization=0')
tests_folder = '-DTESTS_FOLDER="@0@"'.format(meson.project_source_root() / 'tests')
# So that tests neither use nor fill the user's cache.
own_cache = {'XDG_CACHE_HOME': meson.project_build_root() / 'cache'}
heap = files('heap.cpp')
# Only the library and the fuzzers need the coverage that guides those.
uncovered = declare_dependency(compile_args: cpp.get_supported_arguments('-fno-sanitize=fuzzer-no-link'))
host_test = {
  'dependencies': [cuvarargs_dep, cuda_headers, threads, uncovered],
  'include_directories': include_directories('..'),
  'override_options': get_option('optimization') in ['plain', '0'] ? [] : ['optimization=1'],
}
if not get_option('gpu_tests')
  subdir_done()
endif

# nvcc makes objects, and Meson links them: its own CUDA support does not track headers before 1.7.
root = meson.project_source_root()
nvcc_flags = ['-std=' + get_option('cpp_std'),  '--extended-lambda', '-Xcompiler=-Wall,-Wextra']
nvcc_includes = ['-I' + root / 'include', '-I' + root / 'device', '-I' + root / 'tests']
cuda_include_define = '-DCUDA_INCLUDE="@0@"'.format(cuda_include)
nvcc_flags += nvcc_includes + [cuda_include_define]
if get_option('werror')
  nvcc_flags += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif
nvcc_any_gpu_flags = nvcc_flags
nvcc_flags += get_option('nvcc_args')
nvcc_compile = ['-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@']
nvcc_object = generator(
  nvcc,
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
  arguments: [nvcc_flags, '@EXTRA_ARGS@', nvcc_compile],
)

cuda_library_paths = []
foreach word : nvcc_plan.split('LIBRARIES=')[1].split('\n')[0].split('"')
  cuda_library_paths += word.startswith('-L') ? word : []
endforeach
cuda_runtime = declare_dependency(
  link_args: cuda_library_paths + ['-lcudart_static', '-lrt'],
  dependencies: [cuda_headers, threads, dl],
)
nvrtc = cpp.find_library('nvrtc', dirs: cuda_lib)
cuda_program = {'dependencies': [cuvarargs_dep, cuda_runtime], 'link_language': 'cpp'}

needs_gpu = files('needs_gpu.cpp')
has_gpu = executable('has_gpu', 'has_gpu.cpp', needs_gpu, dependencies: cuda_runtime)
on_gpu = find_program('on_gpu.sh')
