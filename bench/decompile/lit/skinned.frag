#version 450
// A normal map, and point lights with GGX's highlight.
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec4 worldTangent;
layout(location = 3) in vec2 texCoord;
layout(location = 0) out vec4 color;
struct Light { vec4 place; vec4 tint; };
layout(binding = 2) uniform Scene { vec3 eye; int lightCount; vec3 ambient; float roughness; Light lights[8]; };
layout(binding = 3) uniform sampler2D albedoMap;
layout(binding = 4) uniform sampler2D normalMap;

void main() {
  vec4 albedo = texture(albedoMap, texCoord);
  if (albedo.a < 0.5) discard;
  vec3 bump = texture(normalMap, texCoord).xyz * 2.0 - 1.0;
  vec3 bitangent = cross(worldNormal, worldTangent.xyz) * worldTangent.w;
  vec3 n = normalize(worldTangent.xyz * bump.x + bitangent * bump.y + worldNormal * bump.z);
  vec3 v = normalize(eye - worldPosition);
  float alpha = roughness * roughness;
  vec3 sum = ambient * albedo.rgb;
  for (int i = 0; i < lightCount; i++) {
    vec3 toLight = lights[i].place.xyz - worldPosition;
    float falloff = 1.0 - smoothstep(0.0, 1.0, length(toLight) / lights[i].place.w);
    vec3 l = normalize(toLight);
    vec3 h = normalize(l + v);
    float nh = max(dot(n, h), 0.0);
    float d = nh * nh * (alpha * alpha - 1.0) + 1.0;
    float highlight = alpha * alpha / (3.14159 * d * d);
    vec3 fresnel = mix(vec3(0.04), vec3(1.0), pow(1.0 - max(dot(h, v), 0.0), 5.0));
    sum += (albedo.rgb + fresnel * highlight) * lights[i].tint.rgb * (max(dot(n, l), 0.0) * falloff);
  }
  color = vec4(pow(sum, vec3(1.0 / 2.2)), albedo.a);
}
