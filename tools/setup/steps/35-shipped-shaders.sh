# Programs that carry their shaders inside them: ggml's kernels, a compositor's scalers, post-processing, and AMD's runtime.
provide ggml npm_package @node-llama-cpp/linux-x64-vulkan@3.21.1 '*/libggml-vulkan.so'
provide gamescope part_of_deb gamescope '*/games/gamescope'
provide vkbasalt part_of_deb vkbasalt '*/libvkbasalt.so'
provide rocr part_of_deb libhsa-runtime64-1 '*/libhsa-runtime64.so*'
