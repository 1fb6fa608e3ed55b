# `files` stands alone because pre-commit has no type for .hip and .sycl. One process gets all files, since launchlint
# is parallel itself and two processes would both report a finding that spans their files.
- id: launchlint
  name: launchlint
  description: Finds the GPU launches that break on other devices
  entry: launchlint check
  language: rust
  files: &sources '(?i)\.(c|cc|cpp|cxx|c\+\+|cu|hip|sycl|cppm|ccm|cxxm|c\+\+m|ixx|h|hh|hpp|hxx|h\+\+|cuh|inc|inl|ipp|tpp|tcc|txx|icc|cuinl|impl|def)(\.in)?$'
  require_serial: true

- id: launchlint-system
  name: launchlint
  description: The same, with the launchlint that is on the PATH
  entry: launchlint check
  language: system
  files: *sources
  require_serial: true
