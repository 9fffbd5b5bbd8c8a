// The video's frames with their boxes, and the strip that shows the whole video at a glance.
const ENTRY_COLOURS = { forward: "#3dffa8", backward: "#5cb3ff", rejected: "#ff5a5f", asked: "#ffc53d" };
const ENTRY_SHOWN_S = 0.5;
const LEAST_CLOSE_UP = 0.6;
const REELS_AHEAD = 3;
const REELS_KEPT = 24;

// Frames come from the server a reel at a time, each picture with its own boxes.
function makeReels(path, clip) {
  const reels = new Map();
  function reelAt(number) {
    const reel = reels.get(number) ?? request(`${path}/reels/${number}`);
    reel.catch(() => reels.delete(number));
    reels.delete(number);
    reels.set(number, reel);
    if (reels.size > REELS_KEPT) reels.delete(reels.keys().next().value);
    return reel;
  }
  return async (frame, isPlaying) => {
    const [number, at] = [Math.floor(frame / clip.reelLength), frame % clip.reelLength];
    const reel = await reelAt(number);
    const last = Math.min(number + isPlaying * REELS_AHEAD, (clip.times.length - 1) / clip.reelLength);
    for (let next = number + 1; next <= last; next++) reelAt(next);
    const bytes = Uint8Array.from(atob(reel.jpegs[at]), (letter) => letter.charCodeAt(0));
    return { reel, at, photo: await createImageBitmap(new Blob([bytes], { type: "image/jpeg" })) };
  };
}

// The left, top and share of the picture of a view that holds the whole line, with room around it.
function closeUpOf([x1, y1, x2, y2], [width, height]) {
  const spanned = Math.max(Math.abs(x2 - x1) / width, Math.abs(y2 - y1) / height);
  const share = Math.min(Math.max(1.3 * spanned, LEAST_CLOSE_UP), 1);
  const edge = (middle, side) => Math.min(Math.max(middle - (share * side) / 2, 0), (1 - share) * side);
  return [edge((x1 + x2) / 2, width), edge((y1 + y2) / 2, height), share];
}

function drawFrame({ player, clip, state, step }, { reel, at, photo }, line, askedTrack) {
  const marked = {};
  const soFar = { forward: 0, backward: 0 };
  for (const { time_s, way, status, track_id } of state.entries) {
    if (time_s > player.time + ENTRY_SHOWN_S) break;
    // Marks keep two decimals.
    if (time_s <= player.time + 0.005 && status !== "rejected") soFar[way]++;
    if (time_s > player.time - ENTRY_SHOWN_S) marked[track_id] = ENTRY_COLOURS[status === "rejected" ? status : way];
  }
  marked[askedTrack] = ENTRY_COLOURS.asked;
  const { zones, outlines } = state;
  const closeUp = step !== "line" && closeUpOf(line, clip.size);
  drawPicture(player.canvas, { ...reel, size: clip.size, line, closeUp },
    { tracks: reel.tracks, zones, outlines, frame: at, layers: player.layers, marked, photo, unmarked: "#ffffffb0" });
  part("so-far").textContent = `So far ${soFar.forward} forward, ${soFar.backward} backward`;
}

function drawTimeline(canvas, state, doubts, [first, last]) {
  const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
  const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  function band(colour, top, bottom, spans) {
    pen.fillStyle = style.getPropertyValue(colour);
    for (const [start, end = start] of spans) {
      const [left, right] = [start, end].map((time) => ((time - first) / (last - first)) * width);
      pen.fillRect(left, top * height, Math.max(right - left, 1.5 * devicePixelRatio), (bottom - top) * height);
    }
  }
  const crossings = (way) => state.entries.filter((each) => each.way === way && each.status !== "rejected").map((each) => [each.time_s]);
  band("--rule", 0, 0.72, state.pace.filter(([, , speed]) => speed));
  band("--doubt", 0, 0.72, doubts.map((each) => [each.start_s, each.end_s]));
  band("--forward", 0, 0.4, crossings("forward"));
  band("--backward", 0.4, 0.72, crossings("backward"));
  band("--accent", 0.82, 1, state.watched);
}
