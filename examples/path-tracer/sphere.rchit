#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

#include "shade.glsl"

hitAttributeEXT vec3 outward;

void main() {
  shade(outward);
}
