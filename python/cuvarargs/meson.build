nanobind = run_command(
  interpreter, '-c', 'import nanobind; print(nanobind.include_dir() + "/..")', check: true,
).stdout().strip()
nanobind_headers = declare_dependency(
  compile_args: ['-isystem' + nanobind / 'include', '-isystem' + nanobind / 'ext/robin_map/include', '-DNDEBUG'],
  dependencies: interpreter.dependency().as_system(),
)
nanobind_library = static_library(
  'nanobind',
  nanobind / 'src/nb_combined.cpp',
  cpp_args: '-fno-strict-aliasing',
  dependencies: nanobind_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['warning_level=0', 'werror=false', 'optimization=2'],
)
python_module = interpreter.extension_module(
  '_core',
  '../module/module.cpp',
  include_directories: '../../lib',
  dependencies: [cuvarargs_dep, nanobind_headers, dl],
  link_with: nanobind_library,
  override_options: 'optimization=2',
  install: is_wheel,
  link_args: is_wheel ? '-Wl,-rpath,$ORIGIN' : [],
  subdir: 'cuvarargs',
)

# The copies make the build folder's package whole.
package = [python_module]
foreach name : ['__init__.py', '_core.pyi', '_frameworks.py', '_functors.py', 'py.typed']
  package += import('fs').copyfile(name)
  if is_wheel
    interpreter.install_sources(name, subdir: 'cuvarargs')
  endif
endforeach
alias_target('python_package', package)
