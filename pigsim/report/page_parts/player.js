// The player that every page shares: a picture, a scrubber, buttons, layers and keys.
const DIRECTIONS = ["forward", "backward"];
const LAYER_NAMES = { pigs: "Pigs", detections: "Detections", tracks: "Tracks", ids: "Ids", zones: "Zones", whole: "Whole frame" };
// A page that was hidden or held up goes on from where it was, so nothing passes unseen.
const LONGEST_TICK_S = 0.1;
const LONGEST_LEAP_S = 0.3;

const part = (id) => document.getElementById(id);
const figure = (value, label) => element("div", {}, element("dt", {}, label), element("dd", {}, value));

function clockText(seconds) {
  const tenths = Math.round(10 * Math.max(seconds, 0));
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const lead = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${lead}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

// How many of some rising times are at or before `time`.
function countUpTo(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time + 1e-4) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The position of the one of some rising times that is nearest to `time`.
function nearest(times, time) {
  const before = Math.max(0, countUpTo(times, time) - 1);
  return times[before + 1] - time < time - times[before] ? before + 1 : before;
}

// Fills `box`. `draw(frame)` may return a promise, and playing waits for it. `keys` adds actions,
// and `onward(time, seconds)` gives the time after playing for so long, or null to pause.
function makePlayer(box, { layers, speeds, keys, draw, onward = (time, seconds) => time + seconds, onPause }) {
  const button = (id, text, label, onclick) => element("button", { id, title: label, "aria-label": label, onclick }, text);
  const canvas = element("canvas", { id: "picture", role: "img", "aria-label": "The corridor from above" });
  const stage = element("div", { id: "stage" }, canvas);
  const scrubber = element("input", { id: "scrubber", type: "range", step: "any", "aria-label": "Time in seconds" });
  const playButton = element("button", { id: "play", class: "primary", title: "Space", onclick: toggle }, "Play");
  const speed = element("select", { id: "speed", "aria-label": "Speed" }, ...speeds.map((value) => element("option", { value }, `${value}\u00d7`)));
  const clock = element("span", { id: "clock" });
  const switches = Object.entries(layers).map(([name, isOn]) => {
    const onchange = ({ target }) => {
      layers[name] = target.checked;
      player.redraw();
    };
    return element("label", {}, element("input", { type: "checkbox", name, onchange, ...(isOn && { checked: "" }) }), LAYER_NAMES[name]);
  });
  speed.value = 1;
  box.replaceChildren(
    element("div", { id: "screen" }, stage),
    scrubber,
    element("div", { class: "bar" },
      button("step-back", "\u2039", "Back a frame (left arrow)", () => step(-1)),
      playButton,
      button("step-on", "\u203a", "On a frame (right arrow)", () => step(1)),
      speed, clock),
    element("div", { id: "layers" }, ...switches),
  );

  let clip, playing;
  const player = {
    canvas, stage, layers, time: 0, span: [0, 1], play, pause,
    get frame() { return nearest(clip.times, player.time); },
    get isPlaying() { return Boolean(playing); },
    redraw: () => clip && show(player.time),
    seek(seconds) {
      if (playing) {
        pause();
        show(seconds);
        play();
      } else show(seconds);
    },
    load(loaded) {
      pause();
      clip = loaded;
      player.time = clip.times[0] ?? 0;
      player.span = [player.time, Math.max(clip.times.at(-1) ?? 0, player.time + 0.1)];
      [scrubber.min, scrubber.max] = player.span;
      stage.style.setProperty("--shape", clip.shape ?? clip.size[0] / clip.size[1]);
    },
  };

  function show(seconds) {
    scrubber.value = player.time = Math.min(Math.max(seconds, player.span[0]), player.span[1]);
    const { frame } = player;
    clock.textContent = `${clockText(clip.times[frame] ?? 0)} of ${clockText(player.span[1])}, frame ${clip.frameNumbers[frame] ?? 0}`;
    return draw(frame);
  }

  function pause() {
    const wasPlaying = playing;
    playing = null;
    playButton.textContent = "Play";
    if (wasPlaying) onPause?.();
  }

  async function play() {
    if (playing) return;
    const turn = (playing = {});
    playButton.textContent = "Pause";
    await show(player.time);
    for (let before = performance.now(); turn === playing; ) {
      await new Promise(requestAnimationFrame);
      if (turn !== playing) return;
      const now = performance.now();
      const seconds = Math.min(speed.value * Math.min((now - before) / 1000, LONGEST_TICK_S), LONGEST_LEAP_S);
      before = now;
      const time = onward(player.time, seconds);
      if (time === null || player.time >= player.span[1]) return pause();
      await show(time);
    }
  }

  function toggle() {
    if (playing) return pause();
    if (player.time >= player.span[1]) show(player.span[0]);
    play();
  }

  function step(frames, seconds = 0) {
    pause();
    show(seconds ? player.time + seconds : clip.times[player.frame + frames] ?? player.time);
  }

  scrubber.oninput = () => player.seek(Number(scrubber.value));
  // A clicked button takes no focus, so Space goes on meaning play and does not press it again.
  addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
  addEventListener("keydown", (event) => {
    if (!clip || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const { top, bottom } = box.getBoundingClientRect();
    const isSpaceFree = bottom > 0 && top < innerHeight && !event.target.matches("button, select, [type=checkbox]");
    const action = way ? () => step(way, event.shiftKey * way) : event.key === " " ? isSpaceFree && toggle : keys[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    if (way || !event.repeat) action();
  });
  return player;
}
