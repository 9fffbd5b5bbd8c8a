// The first step: placing the line, by its two ends or its middle.
const HANDLES = { start: [0], middle: [0, 2], end: [2] }; // where in the line each one's x is

function makeLineStep(review) {
  const { player } = review;
  let draft, isSending, listed;
  const line = () => draft ?? review.state.line;

  // One move is on its way at a time, so the count follows the hand as fast as it can.
  async function moveTo(wanted) {
    draft = wanted;
    show();
    player.redraw();
    if (isSending) return;
    isSending = true;
    for (let sent; draft !== sent; ) await review.send({ do: "move", line: (sent = draft) });
    isSending = draft = undefined;
    review.forgetFrames();
    show();
    player.redraw();
  }

  function shifted(from, points, by) {
    const moved = [...from];
    for (const axis of [0, 1]) {
      const values = points.map((point) => from[point + axis]);
      const [least, most] = [-Math.min(...values), review.clip.size[axis] - Math.max(...values)];
      const step = Math.min(Math.max(by[axis], Math.min(least, 0)), Math.max(most, 0));
      for (const point of points) moved[point + axis] = Math.round(from[point + axis] + step);
    }
    return moved;
  }

  const handles = Object.entries(HANDLES).map(([name, points]) => {
    const handle = element("button", { id: `${name}-handle`, class: "handle", "aria-label": `The line's ${name}: arrow keys move it` });
    handle.onpointerdown = (down) => {
      const [from, [width, height]] = [line(), review.clip.size];
      handle.setPointerCapture(down.pointerId);
      handle.onpointermove = ({ clientX, clientY }) => moveTo(shifted(from, points, [
        ((clientX - down.clientX) * width) / player.stage.clientWidth,
        ((clientY - down.clientY) * height) / player.stage.clientHeight,
      ]));
    };
    handle.onlostpointercapture = () => (handle.onpointermove = null);
    handle.onkeydown = (event) => {
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!way) return;
      event.preventDefault();
      const step = Math.ceil(Math.max(...review.clip.size) / (event.shiftKey ? 20 : 200));
      moveTo(shifted(line(), points, way.map((sign) => sign * step)));
    };
    player.stage.append(handle);
    return [handle, points];
  });

  function show() {
    const { state, clip } = review;
    for (const [handle, points] of handles) {
      handle.hidden = review.step !== "line";
      ["--x", "--y"].forEach((name, axis) => {
        const middle = points.reduce((sum, point) => sum + line()[point + axis], 0) / points.length;
        handle.style.setProperty(name, percent(middle / clip.size[axis]));
      });
    }
    part("forward-is").textContent = state.forwardIs;
    part("line-option").textContent = `--line ${line()}`;
    const others = state.markedLines.filter((each) => String(each.line) !== String(state.line));
    const note = others.length
      ? "Marks stay with the line at which they were made. Yours are kept:"
      : state.markedLines.length ? "Your marks belong to this line. If you move it, they are kept here for you to come back to." : "";
    if (listed === (listed = JSON.stringify([note, others]))) return; // so a button keeps its focus
    part("other-lines").replaceChildren(element("p", { class: "dim" }, note), ...others.map((each) =>
      element("button", { onclick: () => moveTo(each.line) },
        `Go back to ${each.line}`, element("br"),
        element("span", { class: "dim" }, `${counted(each.crossings, "crossing")} marked, ${clockText(each.watched_s)} watched`))));
  }

  part("turn").onclick = () => moveTo([...line().slice(2), ...line().slice(0, 2)]);
  part("line-done").onclick = () => review.goTo("doubts");
  return { show, line };
}
