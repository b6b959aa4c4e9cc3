import { mayBeRounded } from "./json.js";
const askAgain = "The call did not run, as it now needs the user's approval. Call the tool again, and they will be asked.";
/** An agent's tools, for a framework that asks about approval before it runs one, and cannot pause after that. */
export class Adapter {
    tools;
    /** The names of those that the model may be offered now. */
    bound;
    #session;
    #pausesForStaff;
    static async open(session, { message, staff }) {
        if (!session.conversation)
            throw new TypeError("give the session a conversation, so that a resumed agent finds its calls again");
        const { tools, unboundTools = [] } = await session.bind(message, { includeUnbound: true });
        return new Adapter(session, tools, unboundTools, staff === "pause");
    }
    constructor(session, bound, unbound, pausesForStaff) {
        this.tools = [...bound, ...unbound];
        this.bound = new Set(bound.map(({ name }) => name));
        this.#session = session;
        this.#pausesForStaff = pausesForStaff;
    }
    /** Runs nothing. A call that needs an approval is opened, so that what the user sees is what Toolcrib holds. */
    async ask(tool, input, callId) {
        const { decision, approvals } = await this.#session.check(tool, input);
        if (decision === "allow" || decision === "deny" || mayBeRounded(input)) {
            return { opened: false, pause: approvals.includes("user") };
        }
        const { waitingFor } = await this.#session.call(tool, input, { callId, hold: true });
        const pause = waitingFor !== null && (waitingFor.kind === "user" || this.#pausesForStaff);
        return { opened: true, pause, prompt: waitingFor?.prompt };
    }
    /** Returns the text for the model. A framework's yes does not say what it was for, so it answers only a first approval. */
    async run(tool, args, callId, approved, signal) {
        const session = this.#session;
        let call = await session.call(tool, args, { callId, signal });
        if (approved && call.waitingFor?.kind === "user" && isFirstQuestion(call)) {
            call = await session.decide(call.waitingFor.id, true);
        }
        for (;;) {
            // A framework's interrupt is a yes or a no, and cannot show a server's form.
            if (call.question?.status === "open")
                call = await session.answer(call, "cancel");
            else if (call.waitingFor?.kind === "staff")
                call = await session.waitPast(call.id, call.waitingFor.id, signal);
            else
                break;
        }
        if (tool === "search_tools") {
            for (const { name } of await session.tools())
                this.bound.add(name);
        }
        // A workflow is left waiting, as its earlier steps stand.
        if (call.waitingFor?.call !== call.id)
            return call.content;
        await session.cancel(call.id);
        return askAgain;
    }
}
function isFirstQuestion({ id, approval, stages = [] }) {
    const earlier = stages.filter(({ name }) => name === "decision" || name === "execute").length;
    return earlier === (approval?.call === id ? 0 : 1);
}
/** Gives Toolcrib the user's answer. They cannot approve for staff, but they can give the call up. */
export async function passOn(session, call, approved) {
    if (call.waitingFor?.kind === "user")
        return session.decide(call.waitingFor.id, approved);
    return !approved && call.status === "pending" ? session.cancel(call.id) : call;
}
