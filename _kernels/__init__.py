"""The compiled kernels, once for each CPU variant. `jacobi_pca.native` picks among them."""
