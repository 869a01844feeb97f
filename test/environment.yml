# What the tests need beyond ../environment.yml. The pins keep the solver from moving that file's packages.
name: sluice
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - compiler-rt=22.1
  - graphviz
  - gtest
  - lcov
  - libcxx-devel=22.1
  - lit=22.1
  - make
  - psutil
  - python>=3.11
  - tbb-devel
