# The compilers that make guest code (clang, and ACO inside Mesa's RADV), and the programs that judge our output.
install_debian ca-certificates xz-utils zstd time gcc libc6-dev \
  clang-19 llvm-19 lld-19 glslang-tools glslc spirv-tools spirv-headers spirv-cross \
  mesa-vulkan-drivers libvulkan1 libvulkan-dev vulkan-validationlayers pocl-opencl-icd ocl-icd-opencl-dev
provide rocm-device-libs debs bookworm rocm-device-libs
