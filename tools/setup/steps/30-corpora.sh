# Other people's shaders. Their licences are mixed, so none is kept in the repository.
provide piglit part_of_deb piglit '*.cl' '*.program_test' '*.inc' '*.shader_test' \
  '*/bin/cl-program-tester' '*/bin/shader_runner' '*/libpiglitutil*'
provide piglit-programs part_of_deb piglit '*/tests/opengl.xml.gz' \
  '*/bin/ext_transform_feedback-*' '*/bin/arb_transform_feedback[23]-*' '*/bin/*transform-feedback-*' '*/bin/*xfb*' \
  '*/bin/arb_blend_func_extended-*' '*/bin/*alphatest*' '*/bin/*provoking-vertex*' '*/bin/*user-clip*' \
  '*/bin/clip-plane-*' '*/bin/*clipdistance*' '*/bin/*point*coord*' '*/bin/*point*sprite*' '*/bin/*point?size*' \
  '*/bin/amd_vertex_shader_*' '*/bin/arb_viewport_array-render-*' '*/bin/gl-3.2-layered-rendering-gl-layer*' \
  '*/bin/glsl-1.50-g[es]*' '*/bin/arb_gpu_shader5-emit*' '*/bin/arb_gpu_shader5-invocation-id' '*/bin/*gs-stream*' \
  '*/bin/arb_geometry_shader4-ignore-*' '*/bin/primitive-restart*'
provide darktable part_of_deb darktable '*/kernels/*'
provide glmark2-data part_of_deb glmark2-data '*/shaders/*'
provide gl-transitions npm_package gl-transitions@1.71.0
provide libclc-15 part_of_deb libclc-15 '*.spv'
