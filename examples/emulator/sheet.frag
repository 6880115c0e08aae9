#version 450

layout(binding = 1) uniform Object { vec4 placement, light; };
layout(binding = 2) uniform sampler2D cloth;

layout(location = 0) in vec2 at;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
  float lit = max(dot(normalize(normal), normalize(light.xyz)), 0.0);
  color = vec4(texture(cloth, at).rgb * (light.w + (1.0 - light.w) * lit), 1.0);
}
