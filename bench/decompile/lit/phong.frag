#version 450
// A sun with a shadow, a reflection of the sky, and fog.
layout(location = 0) in vec3 worldPosition;
layout(location = 1) in vec3 worldNormal;
layout(location = 2) in vec2 texCoord;
layout(location = 3) in vec4 shadowCoord;
layout(location = 0) out vec4 color;
layout(binding = 1) uniform Scene { vec3 eye; float shininess; vec3 sun; float gloss; vec3 sunColor; float fogDensity; vec3 fogColor; };
layout(binding = 2) uniform sampler2D albedoMap;
layout(binding = 3) uniform sampler2DShadow shadowMap;
layout(binding = 4) uniform samplerCube sky;

void main() {
  vec3 n = normalize(worldNormal);
  vec3 v = normalize(eye - worldPosition);
  vec4 albedo = texture(albedoMap, texCoord);
  float lit = texture(shadowMap, shadowCoord.xyz / shadowCoord.w);
  float diffuse = clamp(dot(n, sun), 0.0, 1.0);
  float specular = pow(max(dot(reflect(-sun, n), v), 0.0), shininess);
  vec3 shaded = albedo.rgb * (0.1 + sunColor * diffuse * lit) + sunColor * specular * lit;
  shaded = mix(shaded, texture(sky, reflect(-v, n)).rgb, gloss);
  float fog = exp(-fogDensity * distance(eye, worldPosition));
  color = vec4(mix(fogColor, shaded, fog), albedo.a);
}
