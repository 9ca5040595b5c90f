// What is written over the picture: labels, and a scale bar.

const MOST_LABELS = 80;
const LINE_HEIGHT = 16;
const LONGEST_TEXT = 40;
const INK = "#1f2933";

function write(context, text, x, y) {
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

function drawLabels(context, camera, labels) {
  const taken = [];
  for (const { point, text: whole, reach } of labels) {
    const [x, y, depth] = camera.project(point);
    if (depth <= 0 || depth > reach || x < 0 || x > camera.width || y < 0 || y > camera.height) continue;
    const text = whole.slice(0, LONGEST_TEXT);
    const half = context.measureText(text).width / 2 + 4;
    const clashes = (other) =>
      (Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < LINE_HEIGHT) ||
      (other.text === text && Math.hypot(other.x - x, other.y - y) < 250);
    if (taken.some(clashes)) continue;
    write(context, text, x, y - 9);
    if (taken.push({ x, y, half, text }) === MOST_LABELS) return;
  }
}

/** It holds at the camera's target. */
function drawScale(context, camera) {
  const metresPerPixel = camera.distance / camera.focal;
  const most = 140 * metresPerPixel;
  const power = 10 ** Math.floor(Math.log10(most));
  const metres = power * [5, 2, 1].find((factor) => factor * power <= most * 1.001);
  const [length, right, y] = [metres / metresPerPixel, camera.width - 20, camera.height - 18];
  context.fillRect(right - length, y, length, 2);
  const text = metres >= 1000 ? `${metres / 1000} km` : `${Number(metres.toPrecision(1))} m`;
  write(context, text, right - length / 2, y - 5);
}

export function drawOverlay(canvas, camera, labels) {
  Object.assign(canvas, { width: camera.width * devicePixelRatio, height: camera.height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { font: "600 11px system-ui, sans-serif", textAlign: "center", fillStyle: INK });
  Object.assign(context, { strokeStyle: "#ffffffd0", lineWidth: 3, lineJoin: "round" });
  drawLabels(context, camera, labels);
  drawScale(context, camera);
}
