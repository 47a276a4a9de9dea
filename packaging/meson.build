# These files find the prefix from their own place, so it can be moved. cuvarargs.pc has only -I, -L
# and -l, since nvcc refuses most other flags.
to_prefix = []
foreach part : get_option('libdir').split('/')
  to_prefix += '..'
endforeach
paths = {
  'version': meson.project_version(),
  'cuda_include': cuda_include,
  'cuda_lib': cuda_lib,
  'includedir': get_option('includedir'),
  'libdir_to_prefix': '/'.join(to_prefix),
}
foreach name : ['cuvarargs.pc', 'cuvarargs-host.pc']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: paths,
    install_dir: get_option('libdir') / 'pkgconfig',
  )
endforeach
foreach name : ['cuvarargs-config.cmake', 'cuvarargs-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: paths,
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake' / 'cuvarargs',
  )
endforeach
