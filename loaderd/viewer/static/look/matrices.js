// A matrix is its top three rows, as twelve numbers.

const RADIANS = Math.PI / 180;

export const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];

/** Scales, turns about z, then x, then y, and moves. */
export function placing([x, y, z], angles, [wide, high, long] = [1, 1, 1]) {
  const [[sx, sy, sz], [cx, cy, cz]] = [Math.sin, Math.cos].map((of) => angles.map((angle) => of(angle * RADIANS)));
  return [
    (cy * cz + sy * sx * sz) * wide, (sy * sx * cz - cy * sz) * high, sy * cx * long, x,
    cx * sz * wide, cx * cz * high, -sx * long, y,
    (cy * sx * sz - sy * cz) * wide, (sy * sz + cy * sx * cz) * high, cy * cx * long, z,
  ];
}

/** Of two column-major matrices of sixteen numbers, `inner` is applied first. */
export function product(outer, inner) {
  return IDENTITY.map((_, index) => {
    const [row, column] = [index >> 2, index & 3];
    return [0, 1, 2, 3].reduce((sum, step) => sum + outer[4 * step + row] * inner[4 * column + step], 0);
  });
}

export const translationOf = (matrix) => [matrix[3], matrix[7], matrix[11]];

/** The matrices in one array for the GPU, with their translations relative to an origin. */
export function packed(matrices, origin) {
  const rows = new Float32Array(12 * matrices.length);
  matrices.forEach((matrix, index) => {
    rows.set(matrix, 12 * index);
    for (let axis = 0; axis < 3; axis++) rows[12 * index + 4 * axis + 3] = matrix[4 * axis + 3] - origin[axis];
  });
  return rows;
}
