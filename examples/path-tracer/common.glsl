// What the path tracer's shaders share.

struct Path {
  vec3 radiance;
  uint seed;
  uint bounces;
};

// A material fills in `albedo` and `mirror` for a point in the object's own space.
struct Surface {
  vec3 point;
  vec3 albedo;
  bool mirror;
};

const uint MAX_BOUNCES = 3;
const uint SKY_MISS = 0;
const uint SHADOW_MISS = 1;
const vec3 SUN = normalize(vec3(-0.55, 0.65, -0.5));

float random(inout uint seed) {
  seed = seed * 747796405u + 2891336453u;
  uint word = (seed ^ (seed >> 16)) * 277803737u;
  return float(word >> 8) / 16777216.0;
}

vec3 randomDirection(inout uint seed) {
  float z = 2 * random(seed) - 1;
  float angle = 6.2831853 * random(seed);
  return vec3(sqrt(1 - z * z) * vec2(cos(angle), sin(angle)), z);
}
