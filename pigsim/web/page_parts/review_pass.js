// The third step: watching everything. Only frames that were drawn in this step count as watched.
const SAVE_EVERY_MS = 1000;
const LEAST_SPAN_S = 0.2;
const SKIPPED_SPEED = 6; // of still footage, where it is not skipped

const secondsIn = (spans) => spans.reduce((sum, [start, end]) => sum + end - start, 0);

function makePassStep(review) {
  const { player } = review;
  let span, lastFrame, isSaved;

  function save() {
    if (!span || isSaved || span[1] - span[0] < LEAST_SPAN_S) return;
    isSaved = true;
    review.send({ do: "span", kind: "watched", span_s: [...span] });
  }

  function drawn(time, frame) {
    const follows = span && time >= span[0] && (time - span[1] <= LONGEST_LEAP_S + 1e-6 || frame === lastFrame + 1);
    if (!follows) leave();
    if (!span || time > span[1]) [span, lastFrame, isSaved] = [[span?.[0] ?? time, time], frame, false];
  }

  function leave() {
    save();
    span = undefined;
  }

  function onward(time, seconds) {
    const [, end, speed] = review.state.pace.find(([, end]) => time < end) ?? [0, Infinity, 1];
    if (speed || !part("skip").checked) return Math.min(time + Math.min(seconds * (speed || SKIPPED_SPEED), LONGEST_LEAP_S), end);
    leave();
    review.send({ do: "span", kind: "skipped", span_s: [time, end] });
    return end;
  }

  // Where the first footage that is still to be seen begins.
  function firstUnseen() {
    const [first = [Infinity, 0]] = part("skip").checked ? review.state.seen : review.state.watched;
    const time = first[0] > player.span[0] ? player.span[0] : first[1];
    return time < player.span[1] - 0.011 ? time : undefined;
  }

  function show() {
    const { watched, seen } = review.state;
    const [isDone, skipped] = [firstUnseen() === undefined, secondsIn(seen) - secondsIn(watched)];
    part("pass-title").textContent = isDone ? "The full pass is done." : "Watch it all, and correct what is wrong.";
    part("pass-note").textContent = `Watched ${clockText(secondsIn(watched))} of ${clockText(player.span[1])}. ` +
      (skipped > 0.05 ? `Skipped ${clockText(skipped)} in which nothing moved near the line, which no accuracy covers. ` : "") +
      (isDone ? "" : "A crossing that you let pass is accepted.");
    part("watch").textContent = isDone ? "Watch again" : seen.length ? "Go on" : "Start";
  }

  function showAccuracy(score) {
    const range = score?.accuracy_interval;
    const doubt = range?.[0] > 0 ? `95% interval ${range.map((share) => percent(share, 1)).join(" to ")}` : "its interval reaches down to zero";
    part("accuracy").replaceChildren(...range ? [
      element("b", {}, `${review.clip.counter} is ${percent(score.accuracy, 1)} accurate`),
      ` on the ${counted(score.required, "crossing")} watched (${doubt}): ${score.missed} missed, ${score.extra} extra.`,
      score.optional ? ` Besides, ${counted(score.optional / 2, "pig")} stepped over the line and back, which a counter may leave out.` : "",
    ] : []);
  }

  part("skip").onchange = show;
  const enter = () => player.seek(firstUnseen() ?? player.span[0]);
  part("watch").onclick = () => {
    enter();
    player.play();
  };
  setInterval(save, SAVE_EVERY_MS);
  return { show, showAccuracy, enter, drawn, leave, onward, onPause: save };
}
