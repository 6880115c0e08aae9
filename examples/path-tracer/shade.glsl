// The body of both closest-hit shaders: a material, a shadow ray, and the next bounce.

layout(binding = 0) uniform accelerationStructureEXT scene;
layout(shaderRecordEXT) buffer Record { vec3 tint; uint material; };
layout(location = 0) rayPayloadInEXT Path path;
layout(location = 1) rayPayloadEXT bool lit;
layout(location = 2) callableDataEXT Surface surface;

void shade(vec3 objectNormal) {
  vec3 position = gl_WorldRayOriginEXT + gl_HitTEXT * gl_WorldRayDirectionEXT;
  vec3 normal = normalize(vec3(objectNormal * gl_WorldToObjectEXT));
  normal = faceforward(normal, gl_WorldRayDirectionEXT, normal);

  surface = Surface(gl_ObjectRayOriginEXT + gl_HitTEXT * gl_ObjectRayDirectionEXT, tint, false);
  executeCallableEXT(material, 2);

  vec3 light = vec3(0);
  vec3 toSun = normalize(SUN + 0.04 * randomDirection(path.seed));
  if (!surface.mirror && dot(normal, toSun) > 0) {
    uint flags = gl_RayFlagsTerminateOnFirstHitEXT | gl_RayFlagsSkipClosestHitShaderEXT;
    lit = false;
    traceRayEXT(scene, flags, 0xff, 0, 1, SHADOW_MISS, position, 0.002, toSun, 100, 1);
    if (lit) light = dot(normal, toSun) * vec3(1.0, 0.9, 0.72);
  }
  if (path.bounces++ < MAX_BOUNCES) {
    vec3 scattered = normalize(normal + 0.999 * randomDirection(path.seed));
    vec3 direction = surface.mirror ? reflect(gl_WorldRayDirectionEXT, normal) : scattered;
    traceRayEXT(scene, gl_RayFlagsNoneEXT, 0xff, 0, 1, SKY_MISS, position, 0.002, direction, 100, 0);
    light += path.radiance;
  }
  path.radiance = surface.albedo * light;
}
