# PyTorch with MKL, the benchmark's other rival. tests/oracle/environment.yml has it with OpenBLAS.
name: uelu-mkl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.13.*=cpu_mkl*
  - gperftools
  - gxx=15
  - transformers=5
