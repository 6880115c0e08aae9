# Other people's shaders. Their licences are mixed, so none is kept in the repository.
provide piglit part_of_deb piglit '*.cl' '*.program_test' '*.inc' '*.shader_test' \
  '*/bin/cl-program-tester' '*/bin/shader_runner' '*/libpiglitutil*'
provide darktable part_of_deb darktable '*/kernels/*'
provide glmark2-data part_of_deb glmark2-data '*/shaders/*'
provide gl-transitions npm_package gl-transitions@1.71.0
provide libclc-15 part_of_deb libclc-15 '*.spv'
