import { Adapter, passOn } from "./adapting.js";
import { mayBeRounded } from "./json.js";
/** The SDK asks about approval with parsed arguments, so the call that this opened is found by those. */
function asAsked(text) {
    try {
        const parsed = JSON.parse(text);
        return mayBeRounded(parsed) ? text : JSON.stringify(parsed);
    }
    catch {
        return text;
    }
}
/** The tools for `new Agent({ tools })` of the OpenAI Agents SDK. */
export async function tools(session, options = {}) {
    const adapter = await Adapter.open(session, options);
    const opened = new Set();
    // The SDK's own tool() parses the arguments, which rounds long numbers.
    return adapter.tools.map(({ name, description, inputSchema }) => ({
        type: "function",
        name,
        description,
        parameters: inputSchema,
        strict: false,
        isEnabled: async () => adapter.bound.has(name),
        async needsApproval(_, input, callId = crypto.randomUUID()) {
            const asked = await adapter.ask(name, input, callId);
            if (asked.opened)
                opened.add(callId);
            return asked.pause;
        },
        invoke(context, text, details) {
            const callId = details?.toolCall?.callId ?? crypto.randomUUID();
            const approved = context.isToolApproved({ toolName: name, callId }) === true;
            return adapter.run(name, approved || opened.has(callId) ? asAsked(text) : text, callId, approved, details?.signal);
        },
    }));
}
/** The call behind an interruption. Its `waitingFor` says who is asked, and what to show them. */
export async function callOf(session, { rawItem }) {
    if (rawItem.type !== "function_call")
        throw new TypeError("this interruption is not for one of Toolcrib's tools");
    return session.call(rawItem.name, asAsked(rawItem.arguments), { callId: rawItem.callId, hold: true });
}
/** Gives the user's answer to Toolcrib and to the run's state. The call that is returned may wait for staff next. */
export async function answer(session, state, item, approved) {
    const call = await passOn(session, await callOf(session, item), approved);
    // A call that staff approved meanwhile has run, and the model must learn of that.
    if (approved || (call.status !== "pending" && call.approval?.status === "approved"))
        state.approve(item);
    else
        state.reject(item, { message: call.content });
    return call;
}
