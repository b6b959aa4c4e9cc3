import { Chat } from "./chat";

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

async function mount() {
  stored = await chat.server.settings();
  if (document.readyState === "loading") await new Promise((ready) => addEventListener("DOMContentLoaded", ready));
  if (destroyed) return;
  page.configure(own);
  ((container && document.querySelector(container)) || document.body).append(chat.panel.host);
  chat.sync();
}

mount().catch((error) =>
  console.error(
    `Toolcrib: the chat did not load. Is data-app right, and is ${location.origin} among the app's origins?`,
    error,
  ),
);
