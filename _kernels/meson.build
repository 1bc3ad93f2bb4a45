directives = [
  '-X', 'language_level=3,wraparound=False,cdivision=True,initializedcheck=False',
  '-X', 'infer_types=False,auto_pickle=False,binding=False',
  '-X', 'boundscheck=' + (get_option('bounds_checks') ? 'True' : 'False'),
  '-I', meson.current_source_dir(),
]

# The C standard would forbid fused multiply-adds; nothing here lets the compiler reorder sums.
common = cc.get_supported_arguments(
  '-ffp-contract=fast', '-fno-math-errno', '-fno-trapping-math', '-fno-strict-aliasing',
  '-Wno-psabi',
)
if cc.get_id() == 'gcc'
  common += ['--param=max-completely-peeled-insns=4000']
endif
if get_option('one_lane')
  common += ['-DONE_LANE']
endif

variants = {'baseline': []}
if host_machine.cpu_family() == 'x86_64' and cc.get_argument_syntax() == 'gcc' and not get_option('one_lane')
  v3 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2']
  v4 = v3 + ['-mavx512f', '-mavx512bw', '-mavx512cd', '-mavx512dq', '-mavx512vl']
  variants += {
    'x86_64_v3': v3 + ['-mtune=skylake'],
    'x86_64_v4': v4 + ['-mtune=skylake-avx512', '-mprefer-vector-width=512'],
  }
endif

modules = {
  'products': ['products.pyx', []],
  'products32': ['products.pyx', ['-DFLOAT32_LANES']],
  'jacobi': ['jacobi.pyx', []],
  'sparse': ['sparse.pyx', []],
}

foreach variant, cpu_flags : variants
  foreach module, recipe : modules
    name = module + '_' + variant
    py.extension_module(
      name, recipe[0],
      c_args: common + cpu_flags + recipe[1],
      cython_args: directives + ['--module-name', 'jacobi_pca._kernels.' + name],
      limited_api: '3.11', subdir: 'jacobi_pca/_kernels', install: true,
    )
  endforeach
endforeach

py.extension_module(
  'cpu', 'cpu.pyx',
  cython_args: directives + ['--module-name', 'jacobi_pca._kernels.cpu'],
  limited_api: '3.11', subdir: 'jacobi_pca/_kernels', install: true,
)
py.install_sources(
  '__init__.py', 'cpu.pyi', 'jacobi.pyi', 'products.pyi', 'sparse.pyi',
  subdir: 'jacobi_pca/_kernels',
)
