// The second step: the counter's doubts, worst first, each as one question.
const AROUND_MOMENT_S = 1;
const SLIGHT = 0.05; // miscounts to expect. Most doubts are below this, and hold few of the errors.
const MOST_TO_COUNT = 6;

function makeDoubtsStep(review) {
  const { player } = review;
  const keyOf = (question) => `${question.start_s} ${question.end_s}`;
  let askedKey, until, isCorrecting, isAnswering, isThorough;
  const wanted = () => review.state.questions.filter((each) => isThorough || each.severity >= SLIGHT);
  const open = () => wanted().filter((each) => !each.is_answered);
  const asked = () => (review.step === "doubts" ? open().find((each) => keyOf(each) === askedKey) : undefined);

  function ask(question) {
    [askedKey, isCorrecting] = [question && keyOf(question), false];
    show();
    player.pause();
    if (!question) return player.redraw();
    player.seek(Math.min(question.start_s, question.time_s - AROUND_MOMENT_S));
    until = Math.min(Math.max(question.end_s, question.time_s + AROUND_MOMENT_S), player.span[1]);
    player.play();
  }

  // The open one that is next in order of severity, going round.
  function following() {
    const questions = wanted();
    const at = questions.findIndex((each) => keyOf(each) === askedKey);
    return [...questions.slice(at + 1), ...questions.slice(0, at + 1)].find((each) => !each.is_answered);
  }

  async function answer(isYes) {
    const question = asked();
    if (!question || isAnswering) return;
    if (question.about === "span" && !isYes) {
      isCorrecting = true;
      return show();
    }
    isAnswering = true;
    await review.send({ do: "answer", span_s: [question.start_s, question.end_s], is_yes: isYes });
    isAnswering = false;
    if (!asked() && review.step === "doubts") ask(following());
  }

  function wording({ about, way, track_id, start_s, end_s }) {
    if (about === "counted") return `Did ${track_id ? "the pig in the yellow box" : "a pig"} really cross ${way} at this moment?`;
    if (about === "missed") return `Did a pig cross ${way} here without being counted?`;
    const totals = totalsOf(review.state.entries.filter((each) => start_s <= each.time_s && each.time_s <= end_s));
    const [most, other] = [...DIRECTIONS].sort((a, b) => totals[b] - totals[a]);
    const span = `${clockText(start_s)} to ${clockText(end_s)}`;
    if (!totals[most]) return `Is it right that no pig crossed from ${span}?`;
    if (totals[most] > MOST_TO_COUNT) return `From ${span}, was every pig that crossed counted, and only once?`;
    return `From ${span}, did ${counted(totals[most], "pig")} cross ${most}, and ${totals[other] || "none"} ${other}?`;
  }

  function show() {
    const [question, questions] = [asked(), wanted()];
    const slight = review.state.questions.filter((each) => !each.is_answered && each.severity < SLIGHT);
    const expected = slight.reduce((sum, each) => sum + each.severity, 0);
    const reason = question?.reason.split("; ")[0];
    part("open-doubts").textContent = open().length || "";
    part("doubt-place").textContent = question ? `Doubt ${questions.indexOf(question) + 1} of ${questions.length}, worst first` : "";
    part("question").textContent = question ? wording(question)
      : slight.length ? `What is left is slight: ${counted(slight.length, "doubt")}, with about ${expected.toPrecision(1) * 1} miscounts to expect in all.`
      : questions.length ? "Every doubt is decided." : "The counter has no doubts.";
    part("doubt-reason").textContent = !question
      ? "A counter can be wrong where it is sure, so only a full pass gives an accuracy."
      : isCorrecting ? "Reject or add crossings below until this is right, and then answer yes."
      : `Why: ${reason}.`;
    part("answers").hidden = !question;
    part("doubts-done").parentElement.hidden = Boolean(question);
    part("ask-slight").hidden = !slight.length;
  }

  const keys = { y: () => answer(true), n: () => answer(false), w: () => asked() && ask(asked()), l: () => asked() && ask(following()) };
  part("yes").onclick = keys.y;
  part("no").onclick = keys.n;
  part("again").onclick = keys.w;
  part("later").onclick = keys.l;
  part("doubts-done").onclick = () => review.goTo("pass");
  part("ask-slight").onclick = () => {
    isThorough = true;
    review.goTo("doubts");
  };
  return {
    show, keys, asked, open,
    enter: () => ask(open()[0]),
    // An answer that was undone is asked again.
    reopened: (before) => {
      const question = open().find((each) => !before.some((old) => !old.is_answered && keyOf(old) === keyOf(each)));
      if (question) ask(question);
      return question;
    },
    // A doubt plays once, and then rests on the moment in question.
    onward(time, seconds) {
      if (!asked() || !(time + seconds >= until)) return time + seconds;
      player.pause();
      player.seek(asked().time_s);
      return null;
    },
    onPause: () => (until = undefined),
  };
}
