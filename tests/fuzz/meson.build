# For coverage to guide them, set up the build with -Dcpp_args=-fsanitize=fuzzer-no-link.
foreach name : ['bytes', 'format_string', 'names', 'source']
  executable(
    'fuzz_' + name,
    name + '.cpp',
    objects: libcuvarargs.extract_all_objects(recursive: false),
    include_directories: [public_includes, '../../lib'],
    dependencies: [cuda_headers, dependency('fmt'), threads, dl],
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
