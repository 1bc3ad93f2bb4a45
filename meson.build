project(
  'jacobi-pca', 'c', 'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')
package = py.get_install_dir() / 'jacobi_pca'

subdir('_kernels')
install_subdir('src/jacobi_pca', install_dir: package, strip_directory: true)
install_subdir('validation', install_dir: package)
