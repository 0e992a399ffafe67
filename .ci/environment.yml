# The tools of `.ci/run lint` and `.ci/run tidy`.
name: uelu-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang-format=22
  - clangxx=22
  - shellcheck
  - lychee=0.23
  - ruff
  - mypy
