# A toolchain for systems other than Debian 12. tools/dev creates it in build/conda.
name: sluice
channels:
  - conda-forge
  - nodefaults
dependencies:
  - antlr=4.13
  - antlr-cpp-runtime=4.13
  - ccache
  - clangdev=19.1
  - cmake>=3.25
  - elfutils
  - fmt=10
  - gxx=12
  - llvmdev=19.1
  - ninja
  - zlib
