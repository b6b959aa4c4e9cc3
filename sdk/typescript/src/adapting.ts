import { mayBeRounded } from "./json.ts";
import type { Call, Session } from "./session.ts";
import type { Arguments, Tool } from "./types.ts";

export interface AdapterOptions {
  /** The user's message, for an agent with selection on. */
  message?: string;
  /** Whether a staff approval is waited for inside the tool, or pauses the agent so that its state can be stored. */
  staff?: "wait" | "pause";
}

const askAgain =
  "The call did not run, as it now needs the user's approval. Call the tool again, and they will be asked.";

/** An agent's tools, for a framework that asks about approval before it runs one, and cannot pause after that. */
export class Adapter {
  readonly tools: Tool[];
  /** The names of those that the model may be offered now. */
  readonly bound: Set<string>;
  readonly #session: Session;
  readonly #pausesForStaff: boolean;

  static async open(session: Session, { message, staff }: AdapterOptions): Promise<Adapter> {
    if (!session.conversation)
      throw new TypeError("give the session a conversation, so that a resumed agent finds its calls again");
    const { tools, unboundTools = [] } = await session.bind(message, { includeUnbound: true });
    return new Adapter(session, tools, unboundTools, staff === "pause");
  }

  private constructor(session: Session, bound: Tool[], unbound: Tool[], pausesForStaff: boolean) {
    this.tools = [...bound, ...unbound];
    this.bound = new Set(bound.map(({ name }) => name));
    this.#session = session;
    this.#pausesForStaff = pausesForStaff;
  }

  /** Runs nothing. A call that needs an approval is opened, so that what the user sees is what Toolcrib holds. */
  async ask(tool: string, input: Record<string, unknown>, callId: string) {
    const { decision, approvals } = await this.#session.check(tool, input);
    if (decision === "allow" || decision === "deny" || mayBeRounded(input)) {
      return { opened: false, pause: approvals.includes("user") };
    }
    const { waitingFor } = await this.#session.call(tool, input, { callId, hold: true });
    const pause = waitingFor !== null && (waitingFor.kind === "user" || this.#pausesForStaff);
    return { opened: true, pause, prompt: waitingFor?.prompt };
  }

  /** Returns the text for the model. A framework's yes does not say what it was for, so it answers only a first approval. */
  async run(tool: string, args: Arguments, callId: string, approved: boolean, signal?: AbortSignal): Promise<string> {
    const session = this.#session;
    let call = await session.call(tool, args, { callId, signal });
    if (approved && call.waitingFor?.kind === "user" && isFirstQuestion(call)) {
      call = await session.decide(call.waitingFor.id, true);
    }
    for (;;) {
      // A framework's interrupt is a yes or a no, and cannot show a server's form.
      if (call.question?.status === "open") call = await session.answer(call, "cancel");
      else if (call.waitingFor?.kind === "staff") call = await session.waitPast(call.id, call.waitingFor.id, signal);
      else break;
    }
    if (tool === "search_tools") {
      for (const { name } of await session.tools()) this.bound.add(name);
    }
    // A workflow is left waiting, as its earlier steps stand.
    if (call.waitingFor?.call !== call.id) return call.content;
    await session.cancel(call.id);
    return askAgain;
  }
}

function isFirstQuestion({ id, approval, stages = [] }: Call): boolean {
  const earlier = stages.filter(({ name }) => name === "decision" || name === "execute").length;
  return earlier === (approval?.call === id ? 0 : 1);
}

/** Gives Toolcrib the user's answer. They cannot approve for staff, but they can give the call up. */
export async function passOn(session: Session, call: Call, approved: boolean): Promise<Call> {
  if (call.waitingFor?.kind === "user") return session.decide(call.waitingFor.id, approved);
  return !approved && call.status === "pending" ? session.cancel(call.id) : call;
}
