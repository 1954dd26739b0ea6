// Both pages use these. Users' text is only ever put into text nodes and attributes, never parsed as markup.

export const byId = id => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** Give an element the colour of a label. The golden angle keeps neighbours in the list far apart. */
export function tinted(made, label, labels) {
  made.classList.add("tinted");
  made.style.setProperty("--hue", (35 + 137.5 * labels.indexOf(label)) % 360);
  return made;
}

export function mark(label, labels, ...children) {
  const made = tinted(element("mark", {}, ...children), label, labels);
  made.dataset.label = label;
  return made;
}

/** Return the server's answer, or throw its complaint with the status. */
export async function request(method, path, body) {
  const headers = {"Content-Type": "application/json"};
  const response = await fetch(path, {method, headers, body: JSON.stringify(body)}).catch(() => {
    throw new Error("the server does not answer; start it again, and try once more");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), {status: response.status});
  return answer;
}

export function showProblem(message = "") {
  byId("problem").hidden = !message;
  byId("problem").textContent = message && `${message[0].toUpperCase()}${message.slice(1)}.`;
}
