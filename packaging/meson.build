# Both files find the prefix from their own place, so it can be moved. The .pc file has only -I, -L
# and -l, since nvcc refuses most other flags.
to_prefix = []
foreach part : get_option('libdir').split('/')
  to_prefix += '..'
endforeach
paths = {
  'version': meson.project_version(),
  'libdir': get_option('libdir'),
  'includedir': get_option('includedir'),
  'libdir_to_prefix': '/'.join(to_prefix),
}
configure_file(
  input: 'cuvarargs.pc.in',
  output: 'cuvarargs.pc',
  configuration: paths,
  install_dir: get_option('libdir') / 'pkgconfig',
)
foreach name : ['cuvarargs-config.cmake', 'cuvarargs-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: paths,
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake' / 'cuvarargs',
  )
endforeach
