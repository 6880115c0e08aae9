# Maxwell code: Mesa's two compilers, each on a fake device, and the shaders in NVIDIA's open display driver (MIT).
install_debian binutils libgl1-mesa-dri libegl1 libgl1 libopengl0
provide nouveau debs bookworm-backports mesa-drm-shim mesa-libgallium libegl-mesa0 libgbm1 \
  libdrm2 libdrm-amdgpu1 libdrm-intel1
provide waffle debs bookworm libwaffle-1-0
# Debian 12 has no NVK, so Debian 13's is run with its own loader.
provide nvk debs_with_dependencies trixie-backports mesa-vulkan-drivers mesa-drm-shim libvulkan-dev
provide nvidia-modeset part_of_deb nvidia-open-kernel-dkms '*/nv-modeset-kernel.o_binary'
