// The review page. The server holds the state: each action goes there, and the answer is shown.
"use strict";
const STEPS = ["line", "doubts", "pass"];
const POLL_MS = 300;
const PROBLEM_SHOWN_MS = 8000;
const VERDICT_AFTER_MS = 400;

const counted = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;
const totalsOf = (entries) => Object.fromEntries(DIRECTIONS.map((way) =>
  [way, entries.filter((each) => each.way === way && each.status !== "rejected").length]));

async function request(path, action) {
  const response = await fetch(path, action && { method: "POST", body: JSON.stringify(action) }).catch(() => {
    throw new Error("pigsim has stopped, so nothing more is saved. Run it again to go on.");
  });
  const answer = await response.json().catch(() => ({ error: "pigsim failed. Its terminal says why." }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function startReview() {
  const review = { step: "line", send, undo, goTo, forgetFrames };
  const keys = Object.fromEntries(STEPS.map((step, at) => [at + 1, () => goTo(step)]));
  const player = (review.player = makePlayer(part("player"), {
    layers: { detections: false, tracks: true, ids: false, zones: true, whole: false },
    speeds: [0.25, 0.5, 1, 2, 4],
    keys,
    draw,
    onward: (time, seconds) => steps[review.step].onward ? steps[review.step].onward(time, seconds) : time + seconds,
    onPause() {
      steps[review.step].onPause?.();
      askVerdict();
    },
  }));
  player.stage.append(element("div", { id: "so-far" }));
  part("screen").after(element("canvas", {
    id: "timeline", role: "img",
    title: "Grey: movement. Green and blue: forward and backward crossings. Yellow: doubts. Below: watched.",
  }));
  const steps = { line: makeLineStep(review), doubts: makeDoubtsStep(review), pass: makePassStep(review) };
  const crossings = makeCrossingList(review);
  for (const [key, action] of Object.entries({ ...steps.doubts.keys, ...crossings.keys })) {
    keys[key] = () => review.state && review.step !== "line" && action();
  }
  let path, frameAt, drawing, problemTimer, verdictTimer;
  let sent = Promise.resolve();

  function complain({ message }) {
    player.pause();
    part("problem").textContent = message.replace(/^(?!pigsim)[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
    part("problem").hidden = false;
    clearTimeout(problemTimer);
    problemTimer = setTimeout(() => (part("problem").hidden = true), PROBLEM_SHOWN_MS);
  }

  // One frame is fetched at a time, and then whichever is wanted by now.
  function draw() {
    drawing ??= (async () => {
      for (let frame, source; review.state && (frame !== player.frame || source !== frameAt); ) {
        [frame, source] = [player.frame, frameAt];
        const found = await source(frame, player.isPlaying);
        if (review.state && source === frameAt) {
          drawFrame(review, found, steps.line.line(), steps.doubts.asked()?.track_id);
          if (frame === player.frame && review.step === "pass") steps.pass.drawn(player.time, frame);
          crossings.show();
        }
        found.photo.close();
      }
    })().catch(complain).finally(() => (drawing = undefined));
    return drawing;
  }

  // Actions go in order. After one that is refused, the page takes the server's state.
  function send(action) {
    const [to, at_line] = [path, review.state.line];
    sent = sent.then(async () => {
      const state = await request(to, { ...action, at_line }).catch(async (error) => {
        complain(error);
        return (await request(to).catch(() => ({}))).state;
      });
      if (state && to === path) show(state);
      return state;
    });
    return sent;
  }

  async function undo() {
    const before = review.state.questions;
    const time = (await send({ do: "undo" }))?.undone_s ?? null;
    if (time === null || (review.step === "doubts" && steps.doubts.reopened(before))) return;
    player.pause();
    player.seek(time);
  }

  function show(state) {
    review.state = state;
    const totals = totalsOf(state.entries);
    const label = (way, side) => (totals[way] === state.counted[side] ? way : `${way} (counted ${state.counted[side]})`);
    part("totals").replaceChildren(
      ...DIRECTIONS.map((way, side) => figure(totals[way], label(way, side))),
      figure(totals.forward - totals.backward, "net"),
    );
    for (const step of STEPS) {
      part(step).hidden = step !== review.step;
      part(`to-${step}`).setAttribute("aria-current", step === review.step);
      steps[step].show();
    }
    part("accuracy").hidden = review.step !== "pass";
    part("deciding").hidden = review.step === "line";
    drawTimeline(part("timeline"), state, steps.doubts.open(), player.span);
    crossings.show();
    player.redraw();
    askVerdict();
  }

  // The accuracy and the checks of the count take longer, so they wait for a quiet moment.
  function askVerdict() {
    clearTimeout(verdictTimer);
    verdictTimer = setTimeout(async () => {
      const { state } = review;
      if (!state || player.isPlaying) return;
      const verdict = await request(`${path}/verdict`).catch(complain);
      if (!verdict || state !== review.state) return;
      steps.pass.showAccuracy(verdict.score);
      part("causes").textContent = verdict.causes.length ? `The count is uncertain: ${verdict.causes.join("; ").replace(/\.?$/, ".")}` : "";
    }, VERDICT_AFTER_MS);
  }

  function goTo(step) {
    if (!review.state) return;
    player.pause();
    steps.pass.leave();
    review.step = step;
    show(review.state);
    steps[step].enter?.();
  }

  function forgetFrames() {
    frameAt = makeReels(path, review.clip);
  }

  async function listVideos() {
    const videos = await request("/videos");
    videos.forEach(({ path: name, is_ready, failure }, value) => {
      const option = part("video").options[value] ?? part("video").appendChild(element("option", { value }));
      const text = name + (is_ready ? "" : failure ? " (cannot be read)" : " (not ready)");
      if (option.text !== text) option.text = text;
    });
    return videos;
  }

  async function openVideo() {
    player.pause();
    steps.pass.leave();
    const own = (path = `/videos/${part("video").value}`);
    location.replace(`#${Number(part("video").value) + 1}`);
    review.state = undefined;
    const wait = (text, share) => {
      part("review").hidden = part("footer").hidden = !(part("waiting").hidden = false);
      part("totals").replaceChildren();
      part("waiting-text").textContent = text;
      part("waiting-share").hidden = share === undefined;
      if (share) part("waiting-share").value = share;
      else part("waiting-share").removeAttribute("value");
    };
    try {
      wait("Opening the video\u2026", 0);
      await sent;
      for (let video; !(video = (await listVideos())[part("video").value]).is_ready; ) {
        if (own !== path) return;
        if (video.failure) throw new Error(video.failure);
        wait("Finding the pigs in this video. This is done once, and then saved.", video.progress);
        await new Promise((resume) => setTimeout(resume, POLL_MS));
      }
      const { clip, state } = await request(own);
      if (own !== path) return;
      Object.assign(review, { clip, state });
    } catch (error) {
      return own === path && wait(error.message);
    }
    part("review").hidden = part("footer").hidden = !(part("waiting").hidden = true);
    part("marks-file").textContent = review.clip.marksFile;
    part("causes").textContent = "";
    steps.pass.showAccuracy();
    forgetFrames();
    player.load(review.clip);
    // A frame with pigs in it is the one to place a line on.
    player.seek(review.state.entries[review.state.entries.length >> 1]?.time_s ?? 0);
    const isMarked = review.state.markedLines.some((each) => String(each.line) === String(review.state.line));
    goTo(review.state.seen.length ? "pass" : isMarked ? "doubts" : "line");
  }

  for (const step of STEPS) part(`to-${step}`).onclick = () => goTo(step);
  part("video").onchange = () => {
    part("video").blur(); // or letters would choose another video
    openVideo();
  };
  part("video").onfocus = () => listVideos().catch(complain);
  addEventListener("resize", () => review.state && show(review.state));
  listVideos().then((videos) => {
    part("video").value = videos[location.hash.slice(1) - 1] ? location.hash.slice(1) - 1 : 0;
    openVideo();
  }, complain);
}

startReview();
