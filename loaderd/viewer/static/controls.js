// Turns the mouse, fingers and keys into camera moves and clicks.

const CLICK_SLACK = 4; // pixels
const WHEEL_PAUSE_MS = 400;
const KEY_STEP = 60; // pixels
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS = { "+": 0.8, "=": 0.8, "-": 1.25 };

export function attachControls(canvas, camera, { depthAt, overGround, onClick }) {
  const pointers = new Map();
  let dragging = false;
  let lastWheel = -Infinity;

  // A gesture works at the depth of what it starts on, or hills would slip under the pointer.
  function grab(x, y) {
    const depth = depthAt(x, y);
    if (depth) camera.aimAtDepth(depth);
  }

  canvas.oncontextmenu = (event) => event.preventDefault();

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    dragging = pointers.size > 1;
  };

  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const [x, y] = [event.offsetX, event.offsetY];
    const [dx, dy] = [x - last[0], y - last[1]];
    const orbits = event.buttons > 1 || event.shiftKey || event.ctrlKey;
    if (!dragging) {
      if (Math.hypot(dx, dy) < CLICK_SLACK) return;
      dragging = true;
      if (orbits) grab(camera.width / 2, camera.height / 2);
      else grab(...last);
    }
    pointers.set(event.pointerId, [x, y]);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      const span = (a, b) => Math.hypot(a - other[0], b - other[1]) + 1;
      camera.zoom(span(...last) / span(x, y));
      camera.orbit(dx / 2, dy / 2);
    } else if (orbits) camera.orbit(dx, dy);
    else camera.pan(dx, dy, overGround());
  };

  canvas.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && !dragging && event.button === 0) onClick(event.offsetX, event.offsetY);
  };
  canvas.onpointercancel = (event) => pointers.delete(event.pointerId);

  canvas.onwheel = (event) => {
    event.preventDefault();
    if (event.timeStamp > lastWheel + WHEEL_PAUSE_MS) grab(event.offsetX, event.offsetY);
    lastWheel = event.timeStamp;
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 40;
    camera.zoom(Math.exp(pixels * 0.002), event.offsetX, event.offsetY);
  };

  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = ARROWS[event.key]?.map((sign) => sign * KEY_STEP);
    if (step && event.shiftKey) camera.orbit(...step);
    else if (step) camera.pan(...step, overGround());
    else if (ZOOM_KEYS[event.key]) camera.zoom(ZOOM_KEYS[event.key]);
  };
}
