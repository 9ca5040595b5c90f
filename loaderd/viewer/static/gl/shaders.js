// The five programs. They work in the eye's space: x to the right, y up and z the depth.
// Each writes a colour and, for picking, which element of which batch it drew.

import { DOT_SIZES, MARKERS, PROFILES, RINGS } from "./markers.js";

export const ATTRIBUTES = Object.fromEntries(
  ["corner", "position", "colour", "normal", "end", "stroke", "scale", "uv", "tint", "rowX", "rowY", "rowZ"].map(
    (name, location) => [name, location],
  ),
);
export const SEGMENT_CORNERS = 6;

const table = (name, pairs) =>
  `const vec2 ${name}[${pairs.length}] = vec2[](${pairs.map((pair) => `vec2(${pair})`)});`;

const SHARED = `#version 300 es
precision highp float;
precision highp int;
uniform mat3 view;
uniform vec3 origin;      // the batch's, in the eye's space
uniform vec2 screen;
uniform float focal, near, pixelRatio;
uniform vec4 highlight;   // replaces every colour, unless its alpha is 0
uniform float growth;     // the pixels that a highlight adds to a line or a dot
uniform vec4 cover;       // a sphere in the eye's space, within which this batch is left out
uniform uint batch;
uniform bool solid;       // whether this batch's markers are drawn as shapes too
`;

const SUN = "normalize(vec3(-0.55, 0.7, -0.45))";

const VERTEX = `${SHARED}
${Object.entries(ATTRIBUTES).map(([name, at]) => `layout(location = ${at}) in vec4 ${name};`).join("\n")}
${table("PROFILES", PROFILES)}
${table("DOT_SIZES", DOT_SIZES)}
out vec3 seen, facing;
flat out vec3 paint;
flat out int element;

const vec4 NOWHERE = vec4(2, 2, 2, 1);

vec3 toEye(vec3 point) { return origin + view * point; }

// Pulling a point some pixels' worth towards the eye lets it show over the ground that it lies on.
vec4 toClip(vec3 point, float pull) {
  point *= 1.0 - pull / focal;
  return vec4(point.xy * 2.0 * focal / screen, point.z - 2.0 * near, point.z);
}

void pass(vec3 point, vec3 direction, int index) {
  seen = point;
  facing = direction;
  paint = colour.rgb / 255.0;
  element = index;
}
`;

const FRAGMENT = `${SHARED}
in vec3 seen, facing;
flat in vec3 paint;
flat in int element;
layout(location = 0) out vec4 shown;
layout(location = 1) out uvec4 picked;

void finish(float light) {
  if (distance(seen, cover.xyz) < cover.w) discard;
  shown = highlight.a > 0.0 ? highlight : vec4(paint * light, 1);
  picked = uvec4(batch, element, floatBitsToUint(seen.z), 0);
}
`;

const LIT = `${FRAGMENT}
void main() {
  vec3 face = cross(normalize(dFdx(seen)), normalize(dFdy(seen)));
  face = dot(face, seen) > 0.0 ? -face : face;
  vec3 outward = dot(facing, facing) < 0.01 ? face : dot(facing, face) < 0.0 ? -facing : facing;
  float sun = dot(normalize(outward), view * ${SUN});
  finish(0.72 + 0.4 * max(sun, 0.25 * sun));
}`;

export const SHADERS = {
  triangles: [
    `${VERTEX}
    void main() {
      pass(toEye(position.xyz), view * normal.xyz, gl_VertexID / 3);
      gl_Position = toClip(seen, 0.0);
    }`,
    LIT,
  ],

  // A stroke is a width in metres, a least width in pixels, and a pull.
  segments: [
    `${VERTEX}
    void main() {
      int turn = gl_VertexID % ${SEGMENT_CORNERS}; // two triangles: which end, and which side
      vec2 at = vec2(turn % 2, turn < 2 || turn == 3 ? -1 : 1);
      vec3 a = toEye(position.xyz), b = toEye(end.xyz);
      float front = near * 1.1;
      if (max(a.z, b.z) <= front) { gl_Position = NOWHERE; return; }
      if (a.z < front) a = mix(a, b, (front - a.z) / (b.z - a.z));
      if (b.z < front) b = mix(b, a, (front - b.z) / (a.z - b.z));
      pass(at.x == 0.0 ? a : b, vec3(0), gl_VertexID / ${SEGMENT_CORNERS});
      vec2 run = b.xy / b.z - a.xy / a.z;
      run = length(run) > 0.0 ? normalize(run) : vec2(1, 0);
      float width = max(stroke.x * focal / seen.z, stroke.y) + growth;
      vec2 pixels = vec2(-run.y, run.x) * at.y * width + run * (at.x - 0.5) * stroke.y;
      gl_Position = toClip(seen, stroke.z);
      gl_Position.xy += pixels / screen * gl_Position.w;
    }`,
    `${FRAGMENT} void main() { finish(1.0); }`,
  ],

  // The alpha of a marker's colour is its index in the tables.
  dots: [
    `${VERTEX}
    flat out float hole;
    void main() {
      vec2 size = DOT_SIZES[int(colour.a)];
      hole = int(colour.a) == ${MARKERS.ring} ? 0.62 : 0.0;
      pass(toEye(position.xyz), vec3(0), gl_VertexID);
      float width = size.x * scale.x * focal / seen.z;
      float pixels = highlight.a > 0.0 ? 10.0 + growth : clamp(width, size.y, 24.0);
      gl_Position = solid && width > size.y ? NOWHERE : toClip(seen, size.x > 0.0 ? 1.0 : 12.0);
      gl_PointSize = pixels * pixelRatio;
    }`,
    `${FRAGMENT}
    flat in float hole;
    void main() {
      float radius = 2.0 * length(gl_PointCoord - 0.5);
      if (radius > 1.0 || radius < hole) discard;
      finish(radius > 0.72 && hole == 0.0 ? 0.75 : 1.0);
    }`,
  ],

  shapes: [
    `${VERTEX}
    void main() {
      vec2 ring = PROFILES[int(colour.a) * ${RINGS} + int(corner.z)];
      vec3 point = vec3(corner.x * ring.x, ring.y, corner.y * ring.x) * clamp(scale.xyz, 0.2, 5.0);
      pass(toEye(position.xyz + point), vec3(0), gl_InstanceID);
      gl_Position = toClip(seen, 0.0);
    }`,
    LIT,
  ],

  // Each instance has the top three rows of its matrix. A run of a chunk's triangles is picked by triangle,
  // and its v counts from the bottom of the image.
  meshes: [
    `${VERTEX}
    uniform bool isRun, unlit;
    out vec2 texel;
    out vec3 shade;
    void main() {
      mat3x4 place = mat3x4(rowX, rowY, rowZ);
      pass(toEye(vec4(position.xyz, 1) * place), vec3(0), isRun ? gl_VertexID / 3 : gl_InstanceID);
      vec3 outward = normalize(vec4(normal.xyz, 0) * place + vec3(0, 1e-4, 0));
      float light = 0.66 + 0.1 * outward.y + 0.42 * max(dot(outward, ${SUN}), 0.0);
      shade = sqrt(tint.rgb) * (unlit ? 1.0 : light);
      texel = isRun ? vec2(uv.x, 1.0 - uv.y) : uv.xy;
      gl_Position = toClip(seen, 0.0);
      gl_PointSize = 2.0 * pixelRatio;
    }`,
    `${FRAGMENT}
    uniform sampler2D image, detail;
    uniform vec4 base;
    uniform bool hasImage, blends;
    uniform float cutoff, detailScale;
    in vec2 texel;
    in vec3 shade;
    void main() {
      vec4 surface = hasImage ? base * texture(image, texel) : base;
      if (detailScale > 0.0) surface.rgb *= 2.0 * texture(detail, texel * detailScale).rgb;
      if (surface.a < cutoff) discard;
      finish(1.0);
      shown = vec4(surface.rgb * shade, blends ? surface.a : 1.0);
    }`,
  ],
};
