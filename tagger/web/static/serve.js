import {byId, element, mark, request, showProblem, tinted} from "./page.js";

const MOST_SHOWN = 3000;  // entities or words
const {model, entities: findsEntities, labels} = await request("GET", "health");
let isRedacting = false;
let isBusy = false;

function show(counts, nodes, layout = "text") {
  byId("counts").replaceChildren(...counts);
  byId("result").className = layout;
  byId("result").replaceChildren(...nodes);
}

const note = text => element("p", {className: "note"}, text);

/** Return a count for each label, and a note if not all of them are drawn. */
function countsOf(found) {
  const counts = new Map();
  for (const label of found) counts.set(label, (counts.get(label) ?? 0) + 1);
  const chips = [...counts].map(([label, count]) => tinted(element("span", {}, `${label} ${count}`), label, labels));
  if (found.length > MOST_SHOWN) chips.push(note(`The first ${MOST_SHOWN.toLocaleString("en")} are marked.`));
  return chips.length ? chips : [note("Nothing was found.")];
}

function showEntities(text, {entities, sentences}) {
  const characters = [...text];  // Offsets count code points, which a string's indices do not.
  for (const {start, end} of sentences) {
    for (let i = start; i < end; i++) if (characters[i] === "\n") characters[i] = " ";  // It only wraps a line.
  }
  const slice = (start, end) => characters.slice(start, end).join("");
  const nodes = [];
  let end = 0;
  for (const entity of entities.slice(0, MOST_SHOWN)) {
    const made = mark(entity.label, labels, slice(entity.start, entity.end));
    made.title = [`${Math.round(100 * entity.confidence)}% sure`, entity.value ?? []].flat().join(": ");
    nodes.push(slice(end, entity.start), made);
    end = entity.end;
  }
  show(countsOf(entities.map(entity => entity.label)), [...nodes, slice(end)]);
}

function showWords({sentences}) {
  const tokens = sentences.flatMap(sentence => sentence.tokens);
  const tags = sentences.flatMap(sentence => sentence.tags);
  show(countsOf(tags), tokens.slice(0, MOST_SHOWN).map((token, i) => mark(tags[i], labels, token)), "words");
}

/** Show the result for the text. Only one request is under way at a time, and what is typed meanwhile follows it. */
async function update() {
  if (isBusy) return;
  isBusy = true;
  const text = byId("text").value;
  const wasRedacting = isRedacting;
  try {
    if (!text.trim()) {
      show([note("The result appears here as you type.")], []);
    } else if (isRedacting) {
      const {texts} = await request("POST", "redact", {texts: [text]});
      show([note("Some names may remain, so check the result before you share it.")], texts);
    } else {
      const {results: [result]} = await request("POST", "tag", {texts: [text]});
      if (findsEntities) showEntities(text, result);
      else showWords(result);
    }
    showProblem();
  } catch (error) {
    show([], []);
    showProblem(error.message);
  }
  isBusy = false;
  if (text !== byId("text").value || wasRedacting !== isRedacting) update();
}

byId("model").textContent = model;
document.title = `${model} · seqtagger`;
byId("redact").hidden = !findsEntities;
byId("redact").addEventListener("click", () => {
  isRedacting = !isRedacting;
  byId("redact").setAttribute("aria-pressed", isRedacting);
  update();
});
byId("text").addEventListener("input", update);
update();
