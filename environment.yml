# What the build needs, for those without root:
#   conda env create -f environment.yml && conda activate spillcast && scripts/build
name: spillcast
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx
  - cmake>=3.25
  - ninja
  - cli11
  - fmt
  - libhwy
  - libsqlite
  - libutf8proc
  - nlohmann_json
  - pcre2
  - simdjson
  - tomlplusplus
  - zlib
  # For the desktop program, add qt6-main. For `pip install .`, add python and pip.
