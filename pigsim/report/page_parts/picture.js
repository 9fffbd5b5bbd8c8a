// One frame of a replay on a canvas, in the source's pixels.
const MARK_COLOURS = { missed: "#ff5a5f", extra: "#ffb224" };

// The rows of a layer in one frame, each as its id and its numbers in pixels.
function rowsOf(clip, layer, frame) {
  if (!layer) return [];
  layer.numbers ??= new Int16Array(Uint8Array.from(atob(layer.rows), (c) => c.charCodeAt(0)).buffer);
  const rows = [];
  for (let row = layer.firstRow[frame]; row < layer.firstRow[frame + 1]; row++) {
    const [id, ...values] = layer.numbers.subarray(row * layer.width, (row + 1) * layer.width);
    rows.push({ id: layer.ids[id & 0xffff], values: values.map((value) => value / clip.scale) });
  }
  return rows;
}

function trace(pen, points) {
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
}

function stroke(pen, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.stroke();
}

function fill(pen, colour) {
  pen.fillStyle = colour;
  pen.fill();
}

function traceBox(pen, [left, top, right, bottom], radius) {
  pen.beginPath();
  pen.roundRect(left, top, right - left, bottom - top, radius);
}

function drawLabel(pen, text, x, y, colour, unit) {
  pen.font = `600 ${11 * unit}px Inter, system-ui, sans-serif`;
  const width = pen.measureText(text).width + 6 * unit;
  traceBox(pen, [x, y, x + width, y + 14 * unit], 2 * unit);
  fill(pen, colour);
  pen.fillStyle = "#14171a";
  pen.fillText(text, x + 3 * unit, y + 11 * unit);
}

function drawFloor(pen, clip, frame, unit) {
  if (!clip.scenery) return;
  const [swayX, swayY] = clip.scenery.sway[frame] ?? [0, 0];
  trace(pen, clip.scenery.floor.map(([x, y]) => [x + swayX, y + swayY]));
  fill(pen, "#3a4047");
  stroke(pen, "#7d8791", 3 * unit);
  const board = clip.scenery.boards[frame];
  if (board) {
    trace(pen, [board.slice(0, 2), board.slice(2)]);
    stroke(pen, "#c23b33", 7 * unit);
  }
}

function drawBody(pen, [tailX, tailY, snoutX, snoutY, width, , bend], outline, unit) {
  const half = Math.hypot(snoutX - tailX, snoutY - tailY) / 2;
  pen.save();
  pen.translate((tailX + snoutX) / 2, (tailY + snoutY) / 2);
  pen.rotate(Math.atan2(snoutY - tailY, snoutX - tailX));
  const spine = Math.max(half - width / 2, 0.01);
  pen.beginPath();
  pen.moveTo(-spine, bend);
  pen.quadraticCurveTo(0, -bend, spine, bend);
  pen.lineCap = "round";
  stroke(pen, outline ?? "#8c5c5e", width + (outline ? 4 : 1) * unit);
  stroke(pen, outline ? "#fff1ec" : "#e3aeab", width - (outline ? 4 : 1) * unit);
  pen.translate(spine, bend);
  pen.rotate(Math.atan2(2 * bend, spine));
  for (const [along, across, length, breadth] of [[0.62, 0.27, 0.2, 0.12], [0.62, -0.27, 0.2, 0.12], [0.1, 0, 0.09, 0.15]]) {
    pen.beginPath();
    pen.ellipse((0.5 - along) * width, across * width, length * width, breadth * width, 2 * across, 0, 7);
    fill(pen, "#c47c80");
  }
  pen.restore();
}

function drawPigs(pen, clip, frame, mark, unit) {
  const pigs = rowsOf(clip, clip.pigs, frame);
  // A pig on another's back is drawn over it.
  for (const { id, values } of pigs.sort((a, b) => (a.values[5] ?? 0) - (b.values[5] ?? 0))) {
    const outline = id === mark?.pig ? MARK_COLOURS[mark.kind] : undefined;
    if (clip.pigs.areBodies) drawBody(pen, values, outline, unit);
    else {
      traceBox(pen, values, 8 * unit);
      fill(pen, "#e3aeab66");
      if (outline) stroke(pen, outline, 4 * unit);
    }
  }
  return pigs;
}

function drawGate(pen, clip, zones, unit) {
  const [x1, y1, x2, y2] = clip.line;
  const length = Math.hypot(x2 - x1, y2 - y1);
  const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  const at = (along, forward) => [x1 + dx * along - dy * forward, y1 + dy * along + dx * forward];
  if (zones.length) {
    const [low, high] = [Math.min(...zones), Math.max(...zones)];
    trace(pen, [at(0, low), at(length, low), at(length, high), at(0, high)]);
    fill(pen, "#5ee0b522");
  }
  for (const edge of zones) {
    trace(pen, [at(0, edge), at(length, edge)]);
    stroke(pen, "#5ee0b5aa", unit, [6 * unit, 5 * unit]);
  }
  trace(pen, [at(0, 0), at(length, 0)]);
  stroke(pen, "#5ee0b5", 2 * unit);
  for (let along = 22 * unit; along < length; along += Math.max(160 * unit, length / 50)) {
    trace(pen, [at(along - 5 * unit, 0), at(along, 9 * unit), at(along + 5 * unit, 0)]);
    fill(pen, "#5ee0b5");
  }
}

// The zones that a user's counter declares, by name. One of two points is a line.
function drawOutlines(pen, outlines, unit) {
  for (const [name, points] of Object.entries(outlines)) {
    trace(pen, points);
    pen.closePath();
    fill(pen, "#8fb8ff22");
    stroke(pen, "#8fb8ff", 1.5 * unit);
    const middle = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
    drawLabel(pen, name, middle(0), middle(1) - 7 * unit, "#8fb8ff", unit);
  }
}

function trackColour(id) {
  const turn = [...id].reduce((sum, digit) => (sum * 10 + digit.charCodeAt(0)) % 9973, 0);
  return id ? `hsl(${(turn * 137.5) % 360} 85% 72%)` : "#aab2ba";
}

// `marked` has a colour for each track that stands out, and `unmarked` one for all the others.
// `photo` is the video's own frame.
function drawPicture(canvas, clip, { tracks, zones, outlines = {}, frame, layers, mark, marked, unmarked, photo }) {
  const [width, height] = clip.size;
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.max(1, side * devicePixelRatio));
  const pen = canvas.getContext("2d");
  const [left, top, share] = (!layers.whole && clip.closeUp) || [0, 0, 1];
  pen.scale(canvas.width / width / share, canvas.height / height / share);
  pen.translate(-left, -top);
  const unit = (share * height * devicePixelRatio) / canvas.height; // one pixel of the page
  if (photo) pen.drawImage(photo, 0, 0, width, height);
  drawFloor(pen, clip, frame, unit);
  const pigs = layers.pigs ? drawPigs(pen, clip, frame, mark, unit) : [];
  drawGate(pen, clip, layers.zones ? zones : [], unit);
  if (layers.zones) drawOutlines(pen, outlines, unit);
  for (const { values } of layers.detections ? rowsOf(clip, clip.detections, frame) : []) {
    traceBox(pen, values, 0);
    stroke(pen, "#ffffffcc", unit, [3 * unit, 3 * unit]);
  }
  const labels = [];
  const lift = photo ? 15 * unit : 0; // a person has to judge a filmed pig, which a label would hide
  for (const { id, values } of layers.tracks ? rowsOf(clip, tracks, frame) : []) {
    const colour = marked[id] ?? unmarked ?? trackColour(id);
    traceBox(pen, values, 2 * unit);
    stroke(pen, colour, (marked[id] ? 3.5 : 1.2) * unit);
    pen.beginPath();
    pen.arc((values[0] + values[2]) / 2, (values[1] + values[3]) / 2, 2.5 * unit, 0, 7);
    fill(pen, colour);
    stroke(pen, "#14171a", unit);
    if ((layers.ids || marked[id]) && id) labels.push([id, values[0], values[1] - lift, colour]);
  }
  labels.forEach((label) => drawLabel(pen, ...label, unit));
  for (const { id, values } of pigs) {
    const isMarked = id === mark?.pig;
    if (isMarked || (layers.ids && !layers.tracks)) {
      const [x, y] = [(values[0] + values[2]) / 2, (values[1] + values[3]) / 2];
      drawLabel(pen, `pig ${id}`, x + 6 * unit, y - 7 * unit, isMarked ? MARK_COLOURS[mark.kind] : "#fff1ec", unit);
    }
  }
}
