// A two-way counter that speaks pigsim's JSON-lines protocol, for Node.js 14 or later:
//
//     pigsim verify "run:node counter.js"
//     pigsim compare --counter "run:node counter.js:band=0.3"

const readline = require("readline");

const FORGET_S = 10;

let gate, band;
const tracks = new Map(); // the least lately seen comes first
const totals = { forward: 0, backward: 0 };

// A box's centre across and along the line, and its extent across it, in pixels.
function place([x1, y1, x2, y2]) {
  const x = (x1 + x2) / 2 - gate.x;
  const y = (y1 + y2) / 2 - gate.y;
  return {
    across: gate.dx * y - gate.dy * x,
    along: gate.dx * x + gate.dy * y,
    extent: Math.abs(gate.dy) * (x2 - x1) + Math.abs(gate.dx) * (y2 - y1),
  };
}

function follow(id, box, timeS) {
  const now = place(box);
  const track = tracks.get(id) ?? { side: 0, inGate: true, last: now };
  const { last } = track;
  if (now.across > 0 !== last.across > 0) {
    const along = last.along + ((now.along - last.along) * last.across) / (last.across - now.across);
    track.inGate = along >= 0 && along <= gate.length;
  }
  if (Math.abs(now.across) >= band * now.extent) {
    const side = Math.sign(now.across);
    if (side === -track.side && track.inGate) totals[side > 0 ? "forward" : "backward"] += 1;
    track.side = side;
  }
  tracks.delete(id);
  tracks.set(id, { ...track, last: now, seenS: timeS });
}

const answer = {
  hello: () => ({ protocol: 1, supports: {} }),
  start(message) {
    const [[x, y], [endX, endY]] = [message.gate.start_px, message.gate.end_px];
    const length = Math.hypot(endX - x, endY - y);
    gate = { x, y, length, dx: (endX - x) / length, dy: (endY - y) / length };
    band = message.settings.band ?? 0.25;
    return {};
  },
  frame(message) {
    message.track_id.forEach((id, row) => {
      if (id !== -1) follow(id, message.xyxy_px[row], message.time_s);
    });
    for (const [id, track] of tracks) {
      if (message.time_s - track.seenS <= FORGET_S) break;
      tracks.delete(id);
    }
    return { ...totals, state_bytes: 100 * tracks.size };
  },
  finish: () => totals,
};

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  process.stdout.write(`${JSON.stringify(answer[message.type](message))}\n`);
});
