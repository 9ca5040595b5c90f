// The stand-ins for meshes. Each is a profile, turned about the vertical.
// From afar it is a dot of its own width, but of at least `pixels`.

const NO_PROFILE = [[0, 0], [0, 0], [0, 0], [0, 0], [0, 0]];

// A profile is five pairs of radius and height, in metres.
const TABLE = {
  conifer: { pixels: 2, profile: [[0.3, 0], [0.3, 2.5], [3.6, 2.5], [1.7, 9], [0, 17]] },
  broadleaf: { pixels: 2, profile: [[0.4, 0], [0.4, 3], [4.4, 5.5], [3.4, 10.5], [0, 13]] },
  tuft: { pixels: 1, profile: [[0.3, 0], [0.6, 0.3], [0.6, 0.5], [0.3, 0.8], [0, 0.9]] },
  pole: { pixels: 2, profile: [[0.25, 0], [0.2, 0.3], [0.17, 4], [0.14, 8], [0, 8]] },
  signal: { pixels: 5, profile: [[0.14, 0], [0.14, 4], [0.5, 4.1], [0.5, 5.7], [0, 5.9]] },
  pin: { pixels: 3.5, profile: [[0, 0], [0.25, 0.6], [0.6, 1.3], [0.5, 1.8], [0, 2.1]] },
  smallDot: { pixels: 4.5, profile: NO_PROFILE },
  dot: { pixels: 8, profile: NO_PROFILE },
  ring: { pixels: 17, profile: NO_PROFILE },
};

const SIDES = 6;
export const RINGS = NO_PROFILE.length;
export const MARKERS = Object.fromEntries(Object.keys(TABLE).map((name, index) => [name, index]));
export const PROFILES = Object.values(TABLE).flatMap(({ profile }) => profile);
export const DOT_SIZES = Object.values(TABLE).map(({ profile, pixels }) => [
  2 * Math.max(...profile.map(([radius]) => radius)),
  pixels,
]);

/** A marker's corners, each a direction (x, z) and a ring of the profile, and the indexes of its triangles. */
export function markerMesh() {
  const [corners, indexes] = [[], []];
  for (let ring = 0; ring < RINGS; ring++) {
    for (let side = 0; side < SIDES; side++) {
      const angle = (2 * Math.PI * side) / SIDES;
      corners.push(Math.cos(angle), Math.sin(angle), ring);
      const [a, b] = [ring * SIDES + side, ring * SIDES + ((side + 1) % SIDES)];
      if (ring > 0) indexes.push(a - SIDES, b - SIDES, b, a - SIDES, b, a);
    }
  }
  return { corners: new Float32Array(corners), indexes: new Uint16Array(indexes) };
}
