#version 450
// An instanced vertex shader whose work sits under nested forward branches, as a game's skinning and lighting does.
// Each instance fills one row of the target, with one triangle for each pixel.

layout(location = 0) in vec4 corner; // The offset within the pixel, then the pixel's column.
layout(location = 1) in vec4 weights;
layout(location = 0) flat out vec4 color;

layout(binding = 0) uniform Instances {
  mat4 bones[64];
  vec4 lights[16];
  uvec4 flags[64];
  float side;
};

vec3 shade(vec3 place, vec3 normal, vec4 light) {
  vec3 toLight = light.xyz * 4.0 - place;
  float facing = max(dot(normal, normalize(toLight)), 0.0);
  return light.wzy * facing / (1.0 + 0.1 * dot(toLight, toLight));
}

void main() {
  uint instance = uint(gl_InstanceIndex);
  uvec4 own = flags[instance & 63u];
  vec4 rest = vec4(weights.wzy - 0.5, 1.0);
  vec4 place = bones[own.y & 63u] * rest;
  if ((own.x & 1u) != 0u) {
    place = mix(place, bones[(own.y >> 6) & 63u] * rest, weights.x);
    if (weights.y > 0.3) {
      place = mix(place, bones[(own.y >> 12) & 63u] * rest, weights.y);
      if ((own.x & 2u) != 0u) {
        place = mix(place, bones[uint(weights.z * 63.0)] * rest, weights.z);
        if (weights.w > 0.5) place = mix(place, bones[uint(weights.w * 63.0)] * place, 0.25);
      }
    }
  }
  if ((own.x & 4u) != 0u) {
    place.x += 0.1 * sin(5.0 * place.y + float(instance & 15u));
    if (weights.x > 0.6) place.z += 0.05 * cos(9.0 * place.x);
  }

  vec3 normal = normalize(mat3(bones[own.z & 63u]) * (weights.xyz + 0.1));
  vec3 light = vec3(0.05);
  if ((own.x & 24u) != 0u) {
    light += shade(place.xyz, normal, lights[own.w & 15u]);
    if (weights.z > 0.2) {
      light += shade(place.xyz, normal, lights[(own.w >> 4) & 15u]);
      if ((own.x & 32u) != 0u) {
        light += shade(place.xyz, normal, lights[(own.w >> 8) & 15u]);
        if (weights.w > 0.4) light += shade(place.xyz, normal, lights[(own.w >> 12) & 15u]);
      }
    }
    if ((own.x & 64u) != 0u) light = mix(light, vec3(0.4, 0.5, 0.6), 1.0 - exp(-0.2 * dot(place.xyz, place.xyz)));
  }

  color = vec4(light, 0.5 + 0.25 * place.x);
  gl_Position = vec4((corner.xy + vec2(corner.z, instance)) * (2.0 / side) - 1.0, 0.5, 1.0);
}
