// The conversation. It is sent the form's query, and the form takes the query that comes back.

import { post } from "./api.js";
import { byId, h } from "./dom.js";
import { ownUser } from "./known.js";
import { query, replaceQuery } from "./view.js";

const USUAL_K = 10;
const [turns, input] = [byId("turns"), byId("words")];
let state = {};
let left = ""; // the query as the last turn left it
let waiting = false;

const say = (style, ...content) => turns.appendChild(h(`div.turn${style}`, content));

/** A line of a ledger keeps its figure apart from its words, which may begin with a number too. */
function paragraph(line) {
  const [, indent, figure, text] = line.match(/^( *)([+-][\d,]+\.\d\d) (.*)/) ?? [];
  return figure ? h(indent ? "p.entry.term" : "p.entry", h("span.value", figure.replace("-", "−")), " ", h("span", text)) : h("p", line);
}

const reply = (answer) => [
  answer.understood && h("p.understood", answer.understood),
  answer.reply.split("\n").map(paragraph),
  h("div.chips", answer.choices.map((text) => h("button.chip", { onclick: () => send(text) }, text))),
];

async function send(text) {
  if (waiting) return;
  waiting = true;
  const own = say(".own", text);
  const thinking = say(".soft", "…");
  const scroll = () => (turns.scrollTop = own.offsetTop - turns.offsetTop);
  scroll();
  try {
    const proposal = JSON.stringify(query()) === left ? state.proposal : null; // a "yes" must not undo a later edit of the form
    const answer = await post("chat", { text, state: { ...state, proposal, query: query() } });
    state = answer.state;
    const { k, min_score: threshold } = state.query;
    replaceQuery({ user: ownUser, ...state.query, k: k === USUAL_K && threshold == null ? null : k });
    left = JSON.stringify(query());
    say("", reply(answer));
  } catch (error) {
    say(".fault", error.message);
    input.value ||= text;
  }
  thinking.remove();
  scroll();
  waiting = false;
}

export function startChat(example) {
  input.disabled = false;
  say("", `Tell me what you need${example && `, such as “${example}”`}. Then ask “why the second?”, or for “something less obvious”.`);
  byId("say").addEventListener("submit", (event) => {
    event.preventDefault();
    if (waiting) return;
    send(input.value);
    input.value = "";
  });
}
