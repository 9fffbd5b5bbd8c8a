// A report's replays: their menus, list of marks, and chart of cumulative counts.
const AT_FAULT = { detector: "Detector", tracker: "Tracker", counter: "Counting rule" };
const MARK_SHOWN_S = 3;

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

// Why a count may stand above the true crossings with no miscount.
function aboutOptional({ optional }) {
  if (!optional) return "";
  return `The count may be above the true crossings by up to ${optional} optional event${optional === 1 ? "" : "s"}: ` +
    "a pig that gets only partly over the line, or is on it as the clip starts or ends, need not be counted.";
}

function startReplays(clips) {
  const options = (names) => names.map((name, value) => element("option", { value }, name));
  let clip, run, chosenMark, movePlayhead;

  const player = makePlayer(part("player"), {
    layers: { pigs: true, detections: false, tracks: true, ids: true, zones: true, whole: false },
    speeds: [0.1, 0.25, 1, 4],
    keys: { n: () => jump(1), p: () => jump(-1) },
    draw(frame) {
      const { time, layers } = player;
      const distance = (mark) => Math.abs(mark.time_s - time);
      const near = run.marks.filter((mark) => distance(mark) <= MARK_SHOWN_S);
      const mark = near.includes(chosenMark) ? chosenMark : near.sort((a, b) => distance(a) - distance(b))[0];
      const marked = mark?.track ? { [mark.track]: MARK_COLOURS[mark.kind] } : {};
      const { zones, outlines } = run;
      drawPicture(player.canvas, clip, { tracks: clip.layers[run.tracks], zones, outlines, frame, layers, mark, marked });
      part("marks").querySelectorAll("button").forEach((button, at) => button.setAttribute("aria-current", run.marks[at] === mark));
      part("totals").replaceChildren(...DIRECTIONS.map((direction, side) => {
        const truth = clip.truth?.required ? countUpTo(clip.truth.required[side], time) : clip.truth?.tally[side];
        const label = truth === undefined ? direction : `${direction}, ${clip.truth.tally ? "tally" : "true"} ${truth}`;
        return figure(countUpTo(run.counted[side], time), label);
      }));
      movePlayhead(time);
    },
  });

  function showMark(mark) {
    player.pause();
    chosenMark = mark;
    player.seek(mark.time_s);
    const item = part("marks").children[run.marks.indexOf(mark)];
    part("marks").scrollTop = item.offsetTop - part("marks").clientHeight / 3;
  }

  function jump(step) {
    const [{ marks }, { time, span }] = [run, player];
    const isAtMark = chosenMark && Math.abs(Math.min(chosenMark.time_s, span[1]) - time) < 1e-3;
    const passed = marks.filter((mark) => mark.time_s < time).length;
    const to = isAtMark ? marks.indexOf(chosenMark) + step : passed - (step < 0);
    if (marks.length) showMark(marks[(to + marks.length) % marks.length]);
  }

  function redraw() {
    movePlayhead = drawCumulative(part("cumulative"), clip, run, player.span, showMark);
    player.redraw();
  }

  function chooseRun() {
    run = clip.runs[part("run").value];
    chosenMark = undefined;
    const listed = run.markCount > run.marks.length ? `, of which the first ${run.marks.length}:` : "";
    const count = `${run.markCount || "No"} ${clip.markName}${run.markCount === 1 ? "" : "s"}${listed}`;
    const isUntimed = (clip.truth?.tally || run.isTotalsOnly) && !run.markCount;
    part("marks-title").textContent = run.failure ?? (isUntimed ? "Totals alone do not say when a count went wrong." : count);
    // The list is one stop for the Tab key, since N and P go through it.
    part("marks").replaceChildren(...run.marks.map((mark, at) => {
      const cause = mark.stage ? [element("b", {}, AT_FAULT[mark.stage]), `: ${mark.cause}`] : [mark.cause];
      return element("li", {}, element("button", { class: mark.kind, tabindex: at ? -1 : 0, onclick: () => showMark(mark) },
        element("b", {}, clockText(mark.time_s)), ` ${mark.text}`, element("small", {}, ...cause)));
    }));
    part("previous").disabled = part("next").disabled = !run.marks.length;
    redraw();
  }

  function chooseClip() {
    clip = clips[part("clip").value];
    player.load(clip);
    const kept = clip.runs.findIndex((each) => each.name === run?.name);
    part("run").replaceChildren(...options(clip.runs.map((each) => each.name)));
    part("run").value = kept < 0 ? Math.max(0, clip.runs.findIndex((each) => each.marks.length)) : kept;
    part("cumulative-title").textContent = `Cumulative counts${clip.truth ? " against the truth" : ""}`;
    part("about-truth").textContent = [clip.truth?.note, aboutOptional(clip.truth ?? {})].filter(Boolean).join(" ");
    part("next").textContent = `Next ${clip.markName} \u203a`;
    for (const layer of ["pigs", "detections"]) document.querySelector(`[name=${layer}]`).disabled = !clip[layer];
    chooseRun();
    if (run.marks.length) showMark(run.marks[0]);
  }

  part("clip").append(...options(clips.map((each) => each.title)));
  part("clip").onchange = chooseClip;
  part("run").onchange = chooseRun;
  part("previous").onclick = () => jump(-1);
  part("next").onclick = () => jump(1);
  for (const link of document.querySelectorAll("[data-replay]")) {
    link.onclick = () => {
      part("clip").value = link.dataset.replay;
      chooseClip();
      part("replay").scrollIntoView();
    };
  }
  addEventListener("resize", redraw);
  chooseClip();
}
