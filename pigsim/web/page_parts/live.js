// The live page. It holds nothing of its own: all that it shows is the server's latest answer.

const STATUS_EVERY_MS = 500, PICTURE_EVERY_MS = 200, LIST_EVERY_MS = 15000;
const LOST_AFTER_MS = 4000, GIVE_UP_AFTER_MS = 15000;

const one = (selector, within = document) => within.querySelector(selector);
const sentence = text => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");
const signed = number => number > 0 ? `+${number}` : `−${-number}`;
const pause = ms => new Promise(done => setTimeout(done, ms));

let status = null;
let heardAt = null, needsToken = false;
let listedFor = "", listedAt = 0, pagesListed = 1;
let asked = 0, shownAnswer = 0;
let chosen = null; // the batch that a dialog is about, as it was when the dialog opened

async function request(path, body) {
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  const answer = await fetch(`/api/${path}`, { ...sent, signal: AbortSignal.timeout(GIVE_UP_AFTER_MS) })
    .catch(() => { throw Error("the counter did not answer. Check whether this was saved before you try again"); });
  needsToken = answer.status === 401;
  if (!answer.ok) throw Error((await answer.json()).error);
  return answer;
}
const ask = async (path, body) => (await request(path, body)).json();

// Only a change is written, since a screen reader announces each one.
function show(element, text, tone) {
  if (element.textContent !== text) element.textContent = text;
  if (tone !== undefined) element.dataset.tone = tone;
}

function showIfAny(element, text) {
  show(element, text);
  element.hidden = !text;
}

function stateOf(batch) {
  if (!batch.ended_at) return ["Counting", "busy"];
  if (!batch.settled) return ["Finishing", "busy"];
  if (batch.uncertain) return ["Uncertain", "warning"];
  return batch.correction ? ["Corrected", ""] : ["Certain", "good"];
}

function againstExpected({ total, expected, settled }) {
  if (total === expected) return `All ${expected} expected`;
  if (total > expected) return `${total - expected} more than the ${expected} expected`;
  return settled ? `${expected - total} fewer than the ${expected} expected` : `${expected - total} to go, of ${expected}`;
}

function showHealth() {
  const isLost = Date.now() - (heardAt ?? performance.timeOrigin) > LOST_AFTER_MS;
  const { state, problems } = status?.health ?? { state: "connecting", problems: [] };
  const pills = {
    connecting: ["Connecting", ""], starting: ["Starting", ""],
    ok: ["Camera is fine", "good"], trouble: ["Trouble", "warning"],
  };
  const since = heardAt ? ` at ${new Date(heardAt).toLocaleTimeString()}` : "";
  const advice = needsToken ? "Reload the page, and give the token." : "What is shown is old.";
  show(one("#health"), ...isLost ? ["No contact", "bad"] : pills[state]);
  showIfAny(one("#alarm"), isLost ? `Lost touch with the counter${since}. ${advice}` : "");
  showIfAny(one("#trouble"), problems.map(sentence).join(" "));
  document.body.classList.toggle("lost", isLost);
}

function showTally({ batch, since_batch: since }) {
  const counted = batch ?? since, total = String(batch?.total ?? since.net).replace("-", "−");
  const isOpen = Boolean(batch && !batch.ended_at);
  show(one("#name"), batch?.name ?? "All pigs so far");
  show(one("#state"), ...batch ? stateOf(batch) : [""]);
  show(one("#count"), total);
  one("#count").style.setProperty("--digits", total.length);
  const corrected = batch?.correction ? ` · corrected by ${signed(batch.correction)}` : "";
  show(one("#sums"), `${counted.forward} forward · ${counted.backward} back${corrected}`);

  const target = one("#target");
  target.hidden = (batch?.expected ?? null) === null;
  if (!target.hidden) {
    show(one("#expected"), againstExpected(batch));
    one("progress").value = batch.expected ? batch.total / batch.expected : 1;
    const isMissed = batch.settled || batch.total > batch.expected;
    target.className = batch.total === batch.expected ? "met" : isMissed ? "missed" : "";
  }
  showIfAny(one("#reasons"), batch?.uncertain ? `Uncertain: ${batch.reasons.join("; ")}` : "");
  const hasStrays = batch && (since.forward || since.backward);
  showIfAny(one("#outside"), hasStrays ? `In no batch, since this one ended: ${since.forward} forward, ${since.backward} back` : "");

  one("#after").hidden = !batch?.ended_at;
  one("#after").classList.toggle("unsettled", !batch?.settled);
  if (batch) one("#receipt-latest").href = `/api/batches/${batch.id}/receipt`;
  one("#start").hidden = isOpen;
  one("#end").hidden = !isOpen;
  document.title = `${total} · ${batch?.name ?? "Live count"}`;
}

// Rows are kept from one reading to the next, so that neither the focus nor a touch is lost.
function showRow(batch, before) {
  let row = document.getElementById(`batch-${batch.id}`);
  if (!row) {
    row = one("#row").content.firstElementChild.cloneNode(true);
    row.id = `batch-${batch.id}`;
    one(".correct", row).onclick = () => correct(batch.id);
    one("a", row).href = `/api/batches/${batch.id}/receipt`;
    before ? before.after(row) : one("#batches").prepend(row);
  }
  const details = [
    new Date(batch.started_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    batch.correction && `counted ${batch.net}`,
    batch.expected !== null && `expected ${batch.expected}`,
  ];
  show(one(".name", row), batch.name);
  show(one(".details", row), details.filter(Boolean).join(" · "));
  show(one(".total", row), String(batch.total));
  one(".actions", row).classList.toggle("unsettled", !batch.settled);
  show(one(".pill", row), ...stateOf(batch));
  return row;
}

async function showList() {
  const batches = await ask("batches");
  for (let page = 1; page < pagesListed && batches.length; page++) {
    batches.push(...await ask(`batches?before=${batches.at(-1).id}`));
  }
  const rows = [];
  for (const batch of batches) rows.push(showRow(batch, rows.at(-1)));
  for (const row of [...one("#batches").children]) if (!rows.includes(row)) row.remove();
  one("#history").hidden = !batches.length;
  one("#older").hidden = !(batches.at(-1)?.id > 1);
  return batches.some(batch => batch.ended_at && !batch.settled);
}

async function refresh() {
  const number = ++asked, askedAt = Date.now(), answer = await ask("status");
  if (number < shownAnswer) return;
  [status, shownAnswer, heardAt] = [answer, number, askedAt];
  showHealth();
  if (status.health.state === "starting") return;
  showTally(status);
  const news = JSON.stringify([status.batch, status.corrections, pagesListed]);
  if (news !== listedFor || Date.now() - listedAt > LIST_EVERY_MS) {
    const isFinishing = await showList();
    [listedFor, listedAt] = [isFinishing ? "" : news, Date.now()];
  }
}

async function showPicture() {
  const blob = await (await request("picture")).blob(), camera = one("#camera"), old = camera.src;
  if (!blob.size) return;
  camera.src = URL.createObjectURL(blob);
  await camera.decode().finally(() => URL.revokeObjectURL(old));
  camera.hidden = false;
}

// A request that fails is not reported here: showHealth tells of the silence.
async function repeat(job, everyMs) {
  for (;;) await Promise.all([document.hidden || job().catch(() => {}), pause(everyMs)]);
}

// `send` may give the element that should then have the focus.
function onSubmit(form, send) {
  let isBusy = false;
  form.onsubmit = async event => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      const next = await send(Object.fromEntries(new FormData(form)));
      form.closest("dialog")?.close();
      form.reset();
      show(one(".error", form), "");
      await refresh().catch(() => {});
      next?.focus();
    } catch (error) {
      show(one(".error", form), sentence(error.message));
    }
    isBusy = false;
  };
}

function openDialog(dialog, batch, title) {
  chosen = batch;
  show(one("h2", dialog), title);
  show(one(".error", dialog), "");
  dialog.showModal();
}

async function correct(id) {
  const batch = await ask(`batches/${id}`), { total, reason } = one("#correcting form").elements;
  one("#earlier").replaceChildren(...batch.corrections.map(each => Object.assign(
    document.createElement("li"), { textContent: `${signed(each.change)}: ${each.reason}` })));
  [total.value, reason.value] = [batch.total, ""];
  openDialog(one("#correcting"), batch, `Correct ${batch.name}`);
  total.select();
}

onSubmit(one("#start"), async ({ name, expected }) => {
  await ask("batches", { name, expected: expected === "" ? null : Number(expected) });
  return one("#end");
});
onSubmit(one("#ending form"), async () => {
  await ask(`batches/${chosen.id}/end`, {});
  return one("#start button"); // a text field would raise a phone's keyboard over the result
});
onSubmit(one("#correcting form"), async ({ total, reason }) => {
  // A total is typed, but a change is logged. So the total that it starts from must still hold.
  const [before, now] = [chosen, chosen = await ask(`batches/${chosen.id}`)];
  if (now.total === Number(total)) throw Error(`the total is ${total} already`);
  if (now.total !== before.total) throw Error(`the total has just become ${now.total}. Save again if yours is still right`);
  await ask(`batches/${now.id}/corrections`, { change: total - now.total, reason });
});
one("#end").onclick = () => openDialog(one("#ending"), status.batch, `End ${status.batch.name}?`);
one("#correct-latest").onclick = () => correct(status.batch.id);
one("#older").onclick = () => pagesListed++;
for (const button of document.querySelectorAll(".cancel")) button.onclick = () => button.closest("dialog").close();

repeat(refresh, STATUS_EVERY_MS);
repeat(showPicture, PICTURE_EVERY_MS);
setInterval(showHealth, STATUS_EVERY_MS);
