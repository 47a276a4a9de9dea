project('consumer', 'cpp', 'cuda', default_options: ['cpp_std=c++17', 'cuda_std=c++17', 'buildtype=release'])
cuvarargs = dependency('cuvarargs')

executable('demo', 'demo.cu', dependencies: cuvarargs)
executable('host', 'host.cpp', dependencies: dependency('cuvarargs-host'))
