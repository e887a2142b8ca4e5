// The conversation. It is sent the form's query, and the form takes the query that comes back.

import { post } from "./api.js";
import { byId, h } from "./dom.js";
import { me } from "./known.js";
import { query, replaceQuery } from "./view.js";

function say(style, ...content) {
  const turn = byId("turns").appendChild(h(`div.turn${style}`, content));
  byId("turns").scrollTop = turn.offsetTop - byId("turns").offsetTop;
  return turn;
}

export function startChat(example) {
  let state = {};
  let waiting = false;
  const input = byId("words");
  say("", `Tell me what you need${example && `, such as “${example}”`}. Then ask “why the second?”, or for “something less obvious”.`);
  byId("say").addEventListener("submit", async (event) => {
    event.preventDefault();
    if (waiting) return;
    const text = input.value;
    [waiting, input.value] = [true, ""];
    say(".own", text);
    const thinking = say(".soft", "…");
    try {
      const answer = await post("chat", { text, state: { ...state, query: query() } });
      state = answer.state;
      replaceQuery({ user: me.user, ...state.query });
      thinking.remove();
      say("", answer.reply);
    } catch (error) {
      thinking.remove();
      say(".fault", error.message);
      input.value ||= text;
    }
    waiting = false;
  });
}
