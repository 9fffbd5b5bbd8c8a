// The replay's controls, its list of marks, and its chart of cumulative counts.
const AT_FAULT = { detector: "Detector", tracker: "Tracker", counter: "Counting rule" };
const DIRECTIONS = ["forward", "backward"];
const MARK_SHOWN_S = 3;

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

// Draws the chart, and returns a function that moves its playhead.
function drawCumulative(box, clip, run, span, showMark) {
  const required = clip.truth?.required ?? [];
  const tally = clip.truth?.tally ?? [];
  const most = Math.max(1, ...[...required, ...run.counted].map((times) => times.length), ...tally);
  const { svg, x, y } = axes(
    box.clientWidth, 170, span, [0, most * 1.12],
    ticks(...span, box.clientWidth / 90, 0.1).map((v) => [v, tidy(v)]),
    ticks(0, most, 4, 1).map((v) => [v, tidy(v)]),
    "seconds",
  );
  const steps = (times) =>
    `M${x(span[0])},${y(0)}${times.map((time, n) => `H${x(time).toFixed(1)}V${y(n + 1).toFixed(1)}`).join("")}H${x(span[1])}`;
  const colour = colourOf(run.name);
  const playhead = element("line", { class: "playhead", y1: y(0), y2: y(most * 1.12) });
  svg.append(
    ...required.map((times) => element("path", { class: "truth", d: steps(times) })),
    ...tally.map((total) => element("path", { class: "truth", d: `M${x(span[0])},${y(total)}H${x(span[1])}` })),
    ...run.counted.map((times, backward) =>
      element("path", { class: "series", d: steps(times), stroke: colour, "stroke-dasharray": backward ? "4 3" : "none" })),
    ...run.marks.map((mark) =>
      element("path", { class: mark.kind, d: `M${x(mark.time_s)},12l-6,-11h12z`, onclick: () => showMark(mark) },
        element("title", {}, mark.text))),
    playhead,
  );
  const optional = clip.truth?.optional ? ` (and ${clip.truth.optional} optional events, not drawn)` : "";
  const keys = [[colour, `${run.name}: forward solid, backward dashed`]];
  if (clip.truth) keys.push(["#b4b9be", tally.length ? "the tally" : `true crossings${optional}`]);
  if (clip.markName === "miscount" && run.marks.length) keys.push(["#e5484d", "missed"], ["#f0a020", "extra"]);
  const legend = keys.map(([key, text]) => element("span", {}, swatch(key), text));
  box.replaceChildren(svg, element("div", { class: "legend" }, ...legend));
  return (time) => ["x1", "x2"].forEach((end) => playhead.setAttribute(end, x(time)));
}

function startPlayer(clips) {
  const part = (id) => document.getElementById(id);
  const options = (names) => names.map((name, value) => element("option", { value }, name));
  let clip, run, span, time, chosenMark, movePlayhead, playback;

  const frameAt = () => Math.max(0, countUpTo(clip.times, time) - 1);

  function seek(seconds) {
    time = Math.min(Math.max(seconds, span[0]), span[1]);
    const boxes = [...part("layers").querySelectorAll("input")];
    const layers = Object.fromEntries(boxes.map((box) => [box.name, box.checked]));
    const distance = (mark) => Math.abs(mark.time_s - time);
    const near = run.marks.filter((mark) => distance(mark) <= MARK_SHOWN_S);
    const mark = near.includes(chosenMark) ? chosenMark : near.sort((a, b) => distance(a) - distance(b))[0];
    drawPicture(part("picture"), clip, run, frameAt(), layers, mark);
    part("scrubber").value = time;
    part("clock").value = `${clockText(time)} of ${clockText(span[1])}, frame ${clip.frameNumbers[frameAt()] ?? 0}`;
    part("marks").querySelectorAll("button").forEach((button, at) => button.setAttribute("aria-current", run.marks[at] === mark));
    part("totals").replaceChildren(...DIRECTIONS.map((direction, side) => {
      const truth = clip.truth?.required ? countUpTo(clip.truth.required[side], time) : clip.truth?.tally[side];
      const label = truth === undefined ? direction : `${direction}, ${clip.truth.tally ? "tally" : "true"} ${truth}`;
      return element("div", {}, element("dt", {}, label), element("dd", {}, countUpTo(run.counted[side], time)));
    }));
    movePlayhead(time);
  }

  function showMark(mark) {
    pause();
    chosenMark = mark;
    seek(mark.time_s);
    const item = part("marks").children[run.marks.indexOf(mark)];
    part("marks").scrollTop = item.offsetTop - part("marks").clientHeight / 3;
  }

  function jump(step) {
    const { marks } = run;
    const isAtMark = chosenMark && Math.abs(Math.min(chosenMark.time_s, span[1]) - time) < 1e-3;
    const passed = marks.filter((mark) => mark.time_s < time).length;
    const to = isAtMark ? marks.indexOf(chosenMark) + step : passed - (step < 0);
    showMark(marks[(to + marks.length) % marks.length]);
  }

  function pause() {
    cancelAnimationFrame(playback);
    playback = null;
    part("play").textContent = "Play";
  }

  function play() {
    if (time >= span[1]) time = span[0];
    part("play").textContent = "Pause";
    let before;
    const advance = (now) => {
      seek(time + (part("speed").value * (now - (before ?? now))) / 1000);
      before = now;
      if (time < span[1]) playback = requestAnimationFrame(advance);
      else pause();
    };
    playback = requestAnimationFrame(advance);
  }

  function redraw() {
    movePlayhead = drawCumulative(part("cumulative"), clip, run, span, showMark);
    seek(time);
  }

  function chooseRun() {
    run = clip.runs[part("run").value];
    chosenMark = undefined;
    const listed = run.markCount > run.marks.length ? `, of which the first ${run.marks.length}:` : "";
    const count = `${run.markCount || "No"} ${clip.markName}${run.markCount === 1 ? "" : "s"}${listed}`;
    const isTally = clip.truth?.tally && !run.markCount;
    part("marks-title").textContent = run.failure ?? (isTally ? "A tally does not say when a count went wrong." : count);
    part("marks").replaceChildren(...run.marks.map((mark) => {
      const cause = mark.stage ? [element("b", {}, AT_FAULT[mark.stage]), `: ${mark.cause}`] : [mark.cause];
      return element("li", {}, element("button", { class: mark.kind, onclick: () => showMark(mark) },
        element("b", {}, clockText(mark.time_s)), ` ${mark.text}`, element("small", {}, ...cause)));
    }));
    part("previous").disabled = part("next").disabled = !run.marks.length;
    redraw();
  }

  function chooseClip() {
    pause();
    clip = clips[part("clip").value];
    time = clip.times[0] ?? 0;
    span = [time, Math.max(clip.times.at(-1) ?? 0, time + 0.1)];
    [part("scrubber").min, part("scrubber").max] = span;
    part("run").replaceChildren(...options(clip.runs.map((each) => each.name)));
    part("run").value = Math.max(0, clip.runs.findIndex((each) => each.marks.length));
    part("cumulative-title").textContent = `Cumulative counts${clip.truth ? " against the truth" : ""}`;
    part("next").textContent = `Next ${clip.markName} \u203a`;
    for (const layer of ["pigs", "detections"]) part("layers").querySelector(`[name=${layer}]`).disabled = !clip[layer];
    chooseRun();
    if (run.marks.length) showMark(run.marks[0]);
  }

  part("clip").append(...options(clips.map((each) => each.title)));
  part("clip").onchange = chooseClip;
  part("run").onchange = chooseRun;
  part("layers").onchange = () => seek(time);
  part("play").onclick = () => (playback ? pause() : play());
  part("previous").onclick = () => jump(-1);
  part("next").onclick = () => jump(1);
  part("scrubber").oninput = () => seek(Number(part("scrubber").value));
  part("scrubber").onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    pause();
    seek(clip.times[frameAt() + step] ?? time);
  };
  addEventListener("resize", redraw);
  chooseClip();
}
