# Examples of earlier releases, byte for byte.
foreach name : ['fused_adam', 'monte_carlo', 'placements']
  example = executable(name, nvcc_object.process('0.1.0' / name + '.cu'), kwargs: cuda_program)
  test('0.1.0 example ' + name, on_gpu, args: [has_gpu, example], suite: 'gpu')
endforeach
