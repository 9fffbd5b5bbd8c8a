// The crossings near the moment that is shown, and the decisions about them.
const LISTED_EACH_SIDE = 12;
const CHOSEN_WITHIN_S = 3;
const AHEAD_WEIGHT = 8;
const STATUS_WORDS = { added: "added", rejected: "rejected" };

function makeCrossingList(review) {
  const { player } = review;
  let picked, listed;
  const isSame = (one, other) => other && ["time_s", "way", "track_id"].every((key) => one[key] === other[key]);
  const isAt = (entry) => Math.abs(entry?.time_s - player.time) <= 0.05;
  const isJudged = ({ status }, didCross) => (didCross ? ["accepted", "added"] : ["rejected"]).includes(status);
  const passed = () => review.state.entries.findLastIndex((each) => each.time_s <= player.time + 0.005);

  // The one that was jumped to, or else the nearest. A person reacts late, so the past is nearer.
  function chosen() {
    const { entries } = review.state;
    const at = isAt(picked) ? entries.findIndex((each) => isSame(each, picked)) : -1;
    if (at >= 0) return at;
    const last = passed();
    const behind = player.time - (entries[last]?.time_s ?? -Infinity);
    const ahead = AHEAD_WEIGHT * ((entries[last + 1]?.time_s ?? Infinity) - player.time);
    return Math.min(behind, ahead) > CHOSEN_WITHIN_S ? -1 : last + (ahead < behind);
  }

  function pick(entry) {
    if (!entry) return;
    picked = entry;
    player.pause();
    player.seek(entry.time_s);
  }

  function jump(step) {
    const { entries } = review.state;
    pick(entries[isAt(entries[chosen()]) ? chosen() + step : passed() + (step > 0)]);
  }

  function judge(entry, didCross) {
    if (entry && !isJudged(entry, didCross)) review.send({ do: "judge", ...entry, did_cross: didCross });
  }

  function row(entry, isChosen) {
    const verdict = (name, sign, didCross) => element("button",
      { class: name, "aria-label": name, title: name, onclick: () => judge(entry, didCross), ...(isJudged(entry, didCross) && { disabled: "" }) }, sign);
    const about = [entry.track_id > 0 && `track ${entry.track_id}`, STATUS_WORDS[entry.status]].filter(Boolean).join(", ");
    return element("li", { class: `${entry.way} ${entry.status}`, "aria-current": isChosen },
      element("button", { class: "seek", onclick: () => pick(entry) },
        element("span", {}, element("b", {}, clockText(entry.time_s)), ` ${entry.way}`), " ", element("small", {}, about)),
      verdict("accept", "\u2713", true),
      verdict("reject", "\u2715", false));
  }

  function show() {
    const [list, at] = [part("crossings"), chosen()];
    const first = Math.max(0, passed() - LISTED_EACH_SIDE);
    const entries = review.state.entries.slice(first, first + 2 * LISTED_EACH_SIDE);
    part("undo").disabled = !review.state.canUndo;
    const wanted = JSON.stringify([entries, at, review.step]);
    if (wanted === listed) return;
    listed = wanted;
    const focused = [...list.children].findIndex((item) => item.contains(document.activeElement));
    list.replaceChildren(...entries.map((entry, n) => row(entry, first + n === at)));
    list.children[focused]?.firstChild.focus();
    list.scrollTop = (list.children[(at < 0 ? passed() : at) - first]?.offsetTop ?? 0) - list.clientHeight / 3;
  }

  const add = (way) => review.send({ do: "add", way, time_s: player.time });
  const keys = {
    a: () => judge(review.state.entries[chosen()], true),
    r: () => judge(review.state.entries[chosen()], false),
    f: () => add("forward"),
    b: () => add("backward"),
    j: () => jump(-1),
    k: () => jump(1),
    u: review.undo,
  };
  part("add-forward").onclick = keys.f;
  part("add-backward").onclick = keys.b;
  part("undo").onclick = keys.u;
  return { show, keys };
}
