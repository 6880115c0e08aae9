# Debian 12's lavapipe cuts loops short and lacks maximal reconvergence, which its spirv-val does not know either.
# The newer lavapipe needs only libraries that the older one has brought.
newer_lavapipe() {
  debs bookworm-backports mesa-vulkan-drivers
  # The loader takes a path with a slash in it from the manifest's own folder.
  sed 's|"libvulkan_lvp.so"|"./usr/lib/x86_64-linux-gnu/libvulkan_lvp.so"|' \
    "$TARGET"/usr/share/vulkan/icd.d/lvp_icd*.json >"$TARGET/icd.json"
}
provide lavapipe newer_lavapipe
provide spirv-tools debs_with_dependencies trixie spirv-tools
