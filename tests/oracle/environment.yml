# For the tests that compare uelu with Python's libraries, and for the benchmark against PyTorch.
name: uelu-oracle
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pytorch=2.13.*=cpu_generic*
  - libblas=*=*openblas
  - transformers=5
  - timm=1
  - pillow=12
  - tensorboard=2
  - gperftools
  - gxx=15
