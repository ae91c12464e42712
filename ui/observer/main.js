/** @import { ObserverView, Stopped } from "../src/generated/api" */
import { part, show, write } from "./dom.js";
import { moment, render } from "./render.js";
import { follow, Refused, send } from "./server.js";

const note = /** @type {HTMLInputElement} */ (part("note"));
const sure = /** @type {HTMLSelectElement} */ (part("sure"));
const UNPINNED = "It is pinned to the moment that you start typing.";

/** @type {ObserverView | undefined} */
let view;
/** @type {{ run: string, pass: number | null, at_ms: number | null, call: number | null } | null} */
let pinned = null;
/** A second tap must not add the note twice. */
let sending = false;

/** @param {string} id @param {string} tone @param {string} text */
function announce(id, tone, text) {
  part(id).dataset["tone"] = tone;
  show(id, text);
  write(id, text);
}

/** @param {string} path @param {object} [body] */
async function act(path, body) {
  try {
    await send(path, body);
    announce("outcome", "neutral", "");
    return true;
  } catch (error) {
    const why = error instanceof Refused ? error.message : "That did not arrive. Try again.";
    announce("outcome", "bad", why);
    return false;
  }
}

async function stop() {
  announce("outcome", "warn", "Stopping…");
  try {
    /** @type {Pick<Stopped, "confirmed">} */
    const { confirmed } = await send("stop");
    if (confirmed) return announce("outcome", "good", "Stopped. Nothing is running.");
    announce("outcome", "bad", "The stop is NOT confirmed. Tell the facilitator now.");
  } catch {
    announce("outcome", "bad", "Your stop may NOT have arrived. Tell the facilitator now.");
  }
}

/** @param {number | null} pass @param {number | null} at_ms @param {number | null} call */
function pin(pass, at_ms, call, name = "") {
  if (!view?.day.run) return;
  pinned = { run: view.day.run.id, pass, at_ms, call };
  write("pin", `Pinned to: ${moment(pass, at_ms)}${name && `, ${name}`}`);
}

function unpin() {
  pinned = null;
  write("pin", UNPINNED);
}

/** @param {boolean} holds */
function call(holds) {
  const { item, drill } = view?.day ?? {};
  return act("call", { item, digest: drill?.digest, holds, percent: Number(sure.value) });
}

part("stop").addEventListener("click", stop);
part("check-in").addEventListener("click", () => act("check-in"));
part("holds").addEventListener("click", () => call(true));
part("breaks").addEventListener("click", () => call(false));
sure.addEventListener("change", () => view?.call && call(view.call.holds));
note.addEventListener("input", () => {
  const now = view?.day.run?.now;
  if (!note.value) unpin();
  else if (!pinned) pin(now?.pass ?? null, now?.at_ms ?? null, null);
});
part("note-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (sending) return;
  sending = true;
  const sent = await act("note", { ...pinned, text: note.value });
  sending = false;
  if (!sent) return;
  note.value = "";
  unpin();
});
// A new link pasted into this tab changes only the fragment.
addEventListener("hashchange", () => location.reload());
write("pin", UNPINNED);

await follow({
  view(latest) {
    // "Stopped" is about the run that it stopped, and must not stay up over the next one.
    if (latest.day.run?.id !== view?.day.run?.id) announce("outcome", "neutral", "");
    view = latest;
    if (pinned && pinned.run !== latest.day.run?.id) {
      // Words that were begun in a run stay with it. An empty field belongs to none.
      if (note.value) write("pin", "Pinned to the last drill. Clear it to write about this one.");
      else unpin();
    }
    announce("connection", "bad", "");
    render(latest, {
      pin(call) {
        pin(call.pass, call.began_ms, call.id, call.name);
        note.focus();
      },
      answer: (expectation, met) => act("answer", { run: latest.day.run?.id, expectation, met }),
      recheck: (finding, gone) => act("recheck", { run: latest.day.run?.id, finding, gone }),
    });
  },
  lost() {
    const text = "Connection lost. This page is out of date and your stop may not arrive.";
    announce("connection", "bad", `${text} Trying again…`);
  },
  ended(why) {
    for (const section of document.querySelectorAll("section")) section.hidden = true;
    for (const gone of ["stop", "outcome", "connection"]) show(gone, false);
    write("who", view?.name ?? "");
    write("title", "This link has ended");
    write("stage", why);
  },
});
