import {drawCurve} from "./curve.js";
import {Editor} from "./editor.js";
import {byId, element, request, showProblem, tinted} from "./page.js";

const session = await request("GET", "session");
const editor = new Editor(byId("sentence"), session, edited);
const shortcuts = shortcutsOf(session.labels);

// A tab keeps the keys of the sentences that it has shown, its place among them, and its edits, through a reload.
const storage = `seqtagger ${session.file} ${session.labels}`;
const tab = JSON.parse(sessionStorage.getItem(storage)) ?? {keys: session.recent, at: session.recent.length, drafts: {}};
let sentence = null;
let queue = Promise.resolve();
let timer;

/** Return each label's key: a digit, then a free letter of its name, then any letter, then one with Shift. */
function shortcutsOf(labels) {
  const letters = [..."acdefghijklmnopqrtuvwxyz"];
  const free = new Set([..."123456789", ...letters, ...letters.map(letter => letter.toUpperCase())]);
  return labels.map((label, i) => {
    const key = [...i < 9 ? "" : label.toLowerCase(), ...free].find(each => free.has(each));
    free.delete(key);
    return key;
  });
}

function remember() {
  sessionStorage.setItem(storage, JSON.stringify(tab));
}

function edited() {
  if (String(editor.tags) === String(sentence.tags)) delete tab.drafts[sentence.key];
  else tab.drafts[sentence.key] = {tags: editor.tags, saved: sentence.saved};
  byId("spoken").textContent = editor.spoken();
  remember();
}

function hint() {
  if (sentence.saved?.length) return "This is the saved answer. Shift+S withdraws it.";
  if (sentence.saved) return "You skipped this one.";
  if (sentence.held_out) return "Held out to measure the model, so it comes without tags.";
  return sentence.tags.some(tag => tag && tag !== "O") ? "Correct the model's tags." : "The model has no tags to offer.";
}

/** Show the sentence at a place in this tab's history, or a new one after its end. */
async function go(at) {
  if (at < tab.keys.length) {
    try {
      sentence = await request("GET", `sentences/${tab.keys[at]}`);
    } catch (error) {
      if (error.status !== 422) throw error;
      tab.keys.splice(at, 1);  // The server now has other files.
      return go(at);
    }
  } else {
    sentence = await request("POST", "next");
    if (sentence) tab.keys.push(sentence.key);
  }
  tab.at = at;
  remember();
  byId("sentence").hidden = byId("labels").hidden = byId("skip").disabled = byId("accept").disabled = !sentence;
  byId("finished").hidden = Boolean(sentence);
  byId("back").disabled = at === 0;
  byId("card").classList.toggle("held-out", Boolean(sentence?.held_out));
  byId("hint").textContent = sentence ? hint() : "";
  byId("source").textContent = sentence ? `From ${sentence.source}.` : "";
  if (!sentence) return;
  const draft = tab.drafts[sentence.key];
  const isCurrent = draft?.tags.length === sentence.tags.length && String(draft.saved) === String(sentence.saved);
  editor.open(sentence.words, isCurrent ? draft.tags : sentence.tags);
  byId("sentence").focus({preventScroll: true});
}

/** Save an answer, and go on only once the server has it on disk. */
async function answer(tags) {
  try {
    await request("PUT", `sentences/${sentence.key}`, {tags, saved: sentence.saved});
  } catch (error) {
    if (error.status !== 409) throw new Error(`this answer is not saved: ${error.message}`);
    await go(tab.at);
    throw new Error("another tab has answered this sentence. Here is that answer, to accept or correct");
  }
  delete tab.drafts[sentence.key];
  sentence.saved = tags;
  await go(tab.at + 1);
  showProgress();
}

async function showProgress() {
  const progress = await request("GET", "progress").catch(() => null);
  if (!progress) return;
  for (const name of ["labelled", "held_out", "skipped"]) byId(name).textContent = progress[name].toLocaleString("en");
  const {curve, start, problem} = progress;
  drawCurve(byId("curve"), curve, start);
  byId("score").textContent = curve.length ? Math.round(100 * curve.at(-1)[1]) : "";
  const captions = curve.length
    ? [
        `Each point is scored on the same ${progress.held_out} random sentences.`,
        progress.held_out < 50 ? "So few give only a rough figure." : "",
        start === null ? "" : "The dashed line is the model that you started with.",
      ]
    : ["The curve starts once a few held-out sentences have labels. Every fifth sentence is one."];
  byId("caption").textContent = problem ? `Answers are saved, but training failed with ${problem}` : captions.join(" ");
  clearTimeout(timer);
  timer = setTimeout(showProgress, progress.learning ? 500 : 5000);
}

/** Do one thing after another, so that keys which are pressed while the server answers are not lost. */
function act(action) {
  queue = queue.then(action).then(() => showProblem(), error => showProblem(error.message));
}

const commands = {
  accept() {
    if (sentence && editor.findUntagged()) throw new Error("every word needs a tag");
    return sentence && answer(editor.tags);
  },
  skip: () => sentence && (sentence.saved ? go(tab.at + 1) : answer([])),
  withdraw: () => sentence && answer([]),
  back: () => tab.at > 0 && go(tab.at - 1),
  clear: () => sentence && editor.label(null),
  undo: () => sentence && editor.open(sentence.words, sentence.tags),
};
const COMMAND_KEYS = {
  Enter: "accept", s: "skip", S: "withdraw", b: "back", 0: "clear", Backspace: "clear", Delete: "clear", Escape: "undo",
};

/** Return the key as a Latin keyboard has it, so that shortcuts work whatever script the person types in. */
function latinKey({key, code, shiftKey}) {
  const letter = /^[a-z]$/i.test(key) ? key : code.match(/^Key(.)$/)?.[1];
  if (letter) return shiftKey ? letter.toUpperCase() : letter.toLowerCase();
  return code.match(/^Digit(.)$/)?.[1] ?? key;
}

document.addEventListener("keydown", event => {
  const key = latinKey(event);
  if (event.ctrlKey || event.metaKey || event.altKey || (key === "Enter" && event.target.matches("button"))) return;
  if (/^(Arrow|Home$|End$)/.test(key)) act(() => sentence && editor.move(key, event.shiftKey));
  else if (shortcuts.includes(key)) act(() => sentence && editor.label(session.labels[shortcuts.indexOf(key)]));
  else if (!(key in COMMAND_KEYS)) return;
  else if (!event.repeat) act(commands[COMMAND_KEYS[key]]);  // A held key would accept sentences that nobody has read.
  event.preventDefault();
});

for (const name of ["accept", "skip", "back"]) byId(name).addEventListener("click", () => act(commands[name]));
for (const [i, label] of [...session.labels, null].entries()) {
  const key = label ? shortcuts[i]?.replace(/[A-Z]/, "⇧$&").toUpperCase() : "0";
  const button = element("button", {}, key ? element("kbd", {}, key) : "", label ?? "No label");
  button.addEventListener("click", () => {
    act(() => editor.label(label));
    byId("sentence").focus();
  });
  byId("labels").append(label ? tinted(button, label, session.labels) : button);
}
byId("file").textContent = session.file;
document.title = `${session.file} · seqtagger`;
byId("metric").textContent = `${session.entities ? "F1" : "Accuracy"} by sentences labelled`;
act(() => go(tab.at));
showProgress();
