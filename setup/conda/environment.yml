# The tool with which build.sh makes the package.
name: uelu-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63
