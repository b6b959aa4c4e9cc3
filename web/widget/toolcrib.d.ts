/** The page API of Toolcrib's chat widget. Download this file from /widget.d.ts of your server. */
declare namespace Toolcrib {
  /** An identity token, or a function that returns a fresh one. Nothing means signed out. */
  type Identity = string | null | undefined | (() => string | null | undefined | Promise<string | null | undefined>);

  /** What a responder returns to answer later, with `respondToEvent` or from the site's server. */
  type Later = symbol;

  interface EventContext {
    id: string;
    name: string;
    mode: "wait" | "async";
    later(): Later;
  }

  /** What it returns is the tool's result, as JSON of at most 16 KB. If it throws, the agent is told why. */
  type Responder<Input> = (input: Input, context: EventContext) => unknown;

  interface Appearance {
    title?: string;
    greeting?: string;
    /** A colour such as #4f46e5. */
    accent?: string;
    theme?: "auto" | "light" | "dark";
    position?: "right" | "left";
  }

  interface Page {
    /** Signs the visitor in or out. Nothing of one visitor is shown to the next, or sent as them. */
    identify(identity: Identity): void;
    /** Answers an event from now on, and returns the function that stops that. */
    onEvent<Input = Record<string, unknown>>(name: string, responder: Responder<Input>): () => void;
    /** Resolves to false when the answer was refused, as when it is late or not the first. */
    respondToEvent(id: string, result: unknown): Promise<boolean>;
    /** Opens the chat and sends a message as the visitor. */
    send(message: string): void;
    open(): void;
    close(): void;
    /** Overrides the appearance that the app has on the server. */
    configure(appearance: Appearance): void;
    /** Takes the widget off the page. */
    destroy(): void;
  }
}

declare var Toolcrib: Toolcrib.Page;
/** The same object, unless the page already had something of this name. */
declare var AgentRow: Toolcrib.Page;
