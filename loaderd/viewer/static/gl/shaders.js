// The four programs. They work in the eye's space: x to the right, y up and z the depth.
// Each writes a colour and, for picking, which element of which batch it drew.

import { DOT_SIZES, PROFILES, RINGS } from "./markers.js";

export const ATTRIBUTES = { corner: 0, position: 1, colour: 2, normal: 3, end: 4, stroke: 5, scale: 6 };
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
uniform uint batch;
uniform bool solid;       // whether this batch's markers are drawn as shapes too
`;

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
  shown = highlight.a > 0.0 ? highlight : vec4(paint * light, 1);
  picked = uvec4(batch, element, floatBitsToUint(seen.z), 0);
}
`;

const LIT = `${FRAGMENT}
void main() {
  vec3 face = cross(normalize(dFdx(seen)), normalize(dFdy(seen)));
  face = dot(face, seen) > 0.0 ? -face : face;
  vec3 outward = dot(facing, facing) < 0.01 ? face : dot(facing, face) < 0.0 ? -facing : facing;
  float sun = dot(normalize(outward), view * normalize(vec3(-0.55, 0.7, -0.45)));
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
      float width = max(stroke.x * focal / seen.z, stroke.y) + (highlight.a > 0.0 ? 2.0 : 0.0);
      vec2 pixels = vec2(-run.y, run.x) * at.y * width + run * (at.x - 0.5) * stroke.y;
      gl_Position = toClip(seen, stroke.z);
      gl_Position.xy += pixels / screen * gl_Position.w;
    }`,
    `${FRAGMENT} void main() { finish(1.0); }`,
  ],

  // The alpha of a marker's colour is its index in the tables.
  dots: [
    `${VERTEX}
    void main() {
      vec2 size = DOT_SIZES[int(colour.a)];
      pass(toEye(position.xyz), vec3(0), gl_VertexID);
      float width = size.x * scale.x * focal / seen.z;
      float pixels = highlight.a > 0.0 ? 12.0 : clamp(width, size.y, 24.0);
      gl_Position = solid && width > size.y ? NOWHERE : toClip(seen, size.x > 0.0 ? 1.0 : 12.0);
      gl_PointSize = pixels * pixelRatio;
    }`,
    `${FRAGMENT}
    void main() {
      float radius = 2.0 * length(gl_PointCoord - 0.5);
      if (radius > 1.0) discard;
      finish(radius > 0.72 ? 0.75 : 1.0);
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
};
