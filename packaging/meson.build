# These files find the prefix from their own place, so it can be moved. cuvarargs.pc has only -I, -L
# and -l, since nvcc refuses most other flags.
libdir = get_option('prefix') / get_option('libdir')
includedir = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to=' + libdir, get_option('prefix') / get_option('includedir'),
  check: true,
).stdout().strip()
paths = {
  'version': meson.project_version(),
  'cuda_include': cuda_include,
  'cuda_lib': cuda_lib,
  'libdir_to_includedir': includedir,
}
# A system prefix is never moved, and pkg-config leaves its folders out of a command only if they
# are spelled plainly. As -isystem, /usr/include would break the compiler's own headers.
is_system = get_option('prefix') == '/usr'
paths += {
  'pc_libdir': is_system ? libdir : '${pcfiledir}/..',
  'pc_includedir': is_system ? get_option('prefix') / get_option('includedir') : '${libdir}' / includedir,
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

# gdb loads this by itself if the prefix is its own; else `source` it.
gdb_printer = files('libcuvarargs.so.1-gdb.py')
install_data(gdb_printer, install_dir: get_option('datadir') / 'gdb' / 'auto-load' + libdir)
