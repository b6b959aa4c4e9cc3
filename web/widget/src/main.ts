import { Chat } from "./chat";
import { sleep } from "./dom";
import { isFinal } from "./server";

const script = document.currentScript as HTMLScriptElement;
const { app, container } = script.dataset;
if (!app) throw new Error("Toolcrib: the script tag needs data-app, the app's public key.");

const chat = new Chat(new URL(script.src).origin, app, Boolean(container));
let stored: Toolcrib.Appearance = {};
let own: Toolcrib.Appearance = {};
let destroyed = false;

const page: Toolcrib.Page = {
  identify: (identity) => chat.visitor.identify(identity),
  onEvent: (name, responder) => chat.responders.add(name, responder),
  respondToEvent: (id, result) => chat.responders.respond(id, result),
  send(message) {
    chat.panel.open();
    chat.send(message);
  },
  open: () => chat.panel.open(),
  close: () => chat.panel.close(),
  configure(appearance) {
    own = appearance;
    chat.panel.dress({ ...stored, ...own });
  },
  destroy() {
    destroyed = true;
    chat.destroy();
  },
};
if (!("AgentRow" in window) || window.AgentRow === window.Toolcrib) window.AgentRow = page;
window.Toolcrib = page;

/** A page cannot tell a refused origin from a lost connection, so both are tried again, for some minutes. */
async function loadSettings() {
  for (let failures = 0; failures < 10 && !destroyed; failures++) {
    try {
      return await chat.server.settings();
    } catch (error) {
      const advice = `Is data-app right, and is ${location.origin} among the app's origins?`;
      if (failures === 0) console.error(`Toolcrib: the chat did not load. ${advice}`, error);
      if (isFinal(error) && error.status !== 429) return;
      await sleep(Math.min(500 * 2 ** failures, 60_000));
    }
  }
}

async function mount() {
  const settings = await loadSettings();
  if (!settings) return;
  stored = settings;
  chat.signInRequired = settings.sign_in_required;
  if (document.readyState === "loading") await new Promise((ready) => addEventListener("DOMContentLoaded", ready));
  if (destroyed) return;
  page.configure(own);
  ((container && document.querySelector(container)) || document.body).append(chat.panel.host);
  chat.sync();
}

mount();
