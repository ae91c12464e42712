/** @import { ObservedCall, ObservedDrill, ObservedRun, ObserverView } from "../src/generated/api" */
import { badge, button, element, list, part, sentence, show, write } from "./dom.js";

/**
 * @typedef {object} Actions
 * @property {(call: ObservedCall) => void} pin
 * @property {(expectation: number, met: boolean) => void} answer
 * @property {(finding: string, gone: boolean) => void} recheck
 */

const OUTCOMES = /** @type {const} */ ({
  met: ["good", "✓ Met"],
  missed: ["bad", "✕ Missed"],
  undecided: ["warn", "Undecided"],
  waiting: ["neutral", "Waiting"],
});
const VERDICTS = /** @type {const} */ ({
  held: ["good", "Prediction held"],
  broken: ["bad", "Prediction broken"],
  inconclusive: ["warn", "Inconclusive"],
  aborted: ["neutral", "Aborted"],
  live: ["accent", "● Live"],
});

/** @param {number | null} pass @param {number | null} ms */
export function moment(pass, ms) {
  if (pass === null) return "After the run";
  const name = pass === 0 ? "Baseline" : `Trial ${pass}`;
  return ms === null ? name : `${name}, ${(ms / 1000).toFixed(1)} s`;
}

/** @param {ObserverView} view @param {Actions} actions */
export function render(view, actions) {
  const { drill, run, stage } = view.day;
  write("who", view.checked_in ? `${view.name}, checked in` : view.name);
  write("title", view.day.title);
  write("stage", view.day.sentence);
  write("watches", view.watches && `You are watching ${view.watches}.`);
  show("welcome", !view.checked_in);
  show("check-in", stage !== "planned");
  show("drill", drill);
  show("asking", view.checked_in && drill && stage === "checklist");
  show("questions", run && run.questions.length + run.rechecks.length);
  show("noting", run);
  show("watching", run?.calls.length);
  renderCall(view);
  if (drill) renderDrill(drill, run);
  if (run) renderRun(run, actions);
}

/** @param {ObserverView} view */
function renderCall({ call }) {
  part("holds").setAttribute("aria-pressed", String(call?.holds === true));
  part("breaks").setAttribute("aria-pressed", String(call?.holds === false));
  const said = call && `You said it will ${call.holds ? "hold" : "break"}, ${call.percent}% sure.`;
  write("my-call", said ? `${said} You can change that until the go.` : "");
}

/** @param {ObservedDrill} drill @param {ObservedRun | null} run */
function renderDrill(drill, run) {
  write("drill-title", drill.production ? `PRODUCTION: ${drill.title}` : drill.title);
  part("faults").replaceChildren(...sentence(drill.faults.join(" · ")));
  write("statement", drill.statement);
  const [tone, word] = VERDICTS[run?.verdict ?? "live"];
  show("verdict", run);
  write("verdict", word);
  part("verdict").dataset["tone"] = tone;
  list("predictions", drill.predictions, ({ text, outcome, happened }) => {
    const words = element("span", "", ...sentence(text));
    const turned = outcome ? [badge(OUTCOMES[outcome][0], OUTCOMES[outcome][1])] : [];
    const detail = element("p", "muted small", ...(happened ? sentence(happened) : []));
    return [element("div", "line", words, ...turned), detail];
  });
}

/** @param {ObservedRun} run @param {Actions} actions */
function renderRun(run, actions) {
  list("question-list", run.questions, ({ expectation, question, met, by }) => {
    const choices = [true, false].map((answer) => {
      const choice = button("", answer ? "Yes" : "No", () => actions.answer(expectation, answer));
      choice.setAttribute("aria-pressed", String(met === answer));
      return choice;
    });
    const answered = element("p", "muted small", ...(by ? [`Answered by ${by}`] : []));
    return [element("p", "", question), element("div", "choices", ...choices), answered];
  });
  list("rechecks", run.rechecks, ({ id, title }) => [
    element("p", "", `An earlier run showed: “${title}”. Did that happen this time?`),
    element(
      "div",
      "choices",
      button("", "Saw it again", () => actions.recheck(id, false)),
      button("", "It is gone", () => actions.recheck(id, true)),
    ),
  ]);
  list("notes", run.notes, (note) => [
    element("span", "muted small", `${moment(note.pass, note.at_ms)} · ${note.by}`),
    element("span", "", note.text),
  ]);
  list("calls", run.calls, (call) => {
    const pin = button("small", "Note", () => actions.pin(call));
    pin.setAttribute("aria-label", `Note on ${call.name}, ${moment(call.pass, call.began_ms)}`);
    const when = element("div", "muted small", moment(call.pass, call.began_ms));
    return [
      element("div", "line", element("div", "", element("code", "", call.name), when), pin),
      element("span", "small", call.did),
      ...(call.got ? [badge("warn", call.got)] : []),
    ];
  });
}
