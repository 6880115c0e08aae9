#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(location = 0) rayPayloadInEXT Path path;

void main() {
  path.radiance = mix(vec3(0.6, 0.62, 0.66), vec3(0.15, 0.3, 0.65), sqrt(max(gl_WorldRayDirectionEXT.y, 0)));
}
