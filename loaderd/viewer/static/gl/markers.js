// The stand-ins for meshes, which loaderd never reads. Each is a profile, turned about the vertical.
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
};

export const SIDES = 6;
export const RINGS = NO_PROFILE.length;
export const MARKERS = Object.fromEntries(Object.keys(TABLE).map((name, index) => [name, index]));
export const PROFILES = Object.values(TABLE).flatMap(({ profile }) => profile);
export const DOT_SIZES = Object.values(TABLE).map(({ profile, pixels }) => [
  2 * Math.max(...profile.map(([radius]) => radius)),
  pixels,
]);

/** The corners of a marker's triangles: each a direction (x, z) and a ring of the profile. */
export function markerCorners() {
  const corners = [];
  for (let ring = 0; ring < RINGS - 1; ring++) {
    for (let side = 0; side < SIDES; side++) {
      for (const [turn, rise] of [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]]) {
        const angle = (2 * Math.PI * (side + turn)) / SIDES;
        corners.push(Math.cos(angle), Math.sin(angle), ring + rise);
      }
    }
  }
  return new Float32Array(corners);
}
