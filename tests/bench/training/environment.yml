# The PyTorch baseline of the training benchmark. Nothing else needs Python.
name: uelu-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.13.*=cpu_generic*
  - libblas=*=*openblas
  - gperftools
  - gxx=15
