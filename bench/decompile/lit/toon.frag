#version 450
// Light in bands, a rim, and a style that the material chooses.
layout(location = 0) in vec3 viewNormal;
layout(location = 1) in vec3 viewPosition;
layout(location = 2) in vec4 tint;
layout(location = 0) out vec4 color;
layout(location = 1) out vec4 packedNormal;
layout(binding = 2) uniform Material { vec3 light; int style; vec3 rimColor; float bands; vec3 shade; };
layout(binding = 3) uniform sampler2D ramp;
layout(binding = 4) uniform sampler2D sphere;

void main() {
  vec3 n = normalize(viewNormal);
  float facing = dot(n, light) * 0.5 + 0.5;
  vec3 base;
  if (style == 0) base = mix(shade, tint.rgb, floor(facing * bands) / bands);
  else if (style == 1) base = tint.rgb * textureLod(ramp, vec2(facing, 0.5), 0.0).rgb;
  else base = textureLod(sphere, n.xy * 0.5 + 0.5, 0.0).rgb;
  float rim = smoothstep(0.6, 0.8, 1.0 - abs(dot(n, normalize(viewPosition))));
  color = vec4(base + rimColor * rim, 1.0);
  packedNormal = vec4(n * 0.5 + 0.5, rim);
}
