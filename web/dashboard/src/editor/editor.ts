// Loaded when a page first needs it. It imports nothing of the dashboard, so it also fits a tab of an earlier release.
import { autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { complete, language, placeOf } from "./language";

export interface Shown {
  text: string;
  label: string;
  placeholder: string;
  errors: string[];
  disabled: boolean;
}

interface Owner {
  onText(text: string): void;
  /** The dotted names to complete. */
  names(): string[];
}

const theme = EditorView.theme({
  "&": { maxHeight: "60vh" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "inherit" },
  ".cm-content": { padding: "5px 0", minHeight: "calc(var(--rows) * 1lh + 10px)", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 9px" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--red)" },
  ".cm-tooltip": {
    border: "1px solid var(--line-strong)",
    borderRadius: "var(--radius)",
    background: "var(--surface)",
    boxShadow: "var(--shadow-large)",
    color: "var(--text)",
    overflow: "hidden",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { font: "inherit", maxHeight: "14em" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 9px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]": { background: "var(--primary)" },
});

// Left to type over highlighted text, Chromium keeps its colour in an inline style, which the page's policy reports.
const typingOver = EditorView.domEventHandlers({
  beforeinput(event, view) {
    // Only Chromium's shadow roots have a selection of their own.
    const selection = (view.root as Partial<Document>).getSelection?.();
    const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
    if (event.inputType !== "insertText" || !event.data || !range || range.collapsed) return false;
    const from = view.posAtDOM(range.startContainer, range.startOffset);
    const to = view.posAtDOM(range.endContainer, range.endOffset);
    const insert = view.state.toText(event.data);
    view.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      userEvent: "input.type",
    });
    return true;
  },
});

const settingsOf = ({ label, placeholder: hint, errors, disabled }: Shown) => [
  hint ? placeholder(hint) : [],
  EditorView.editable.of(!disabled),
  EditorView.contentAttributes.of({
    "aria-label": label,
    "aria-invalid": String(errors.length > 0),
    "aria-description": errors.join(" "),
    "aria-disabled": String(disabled),
    tabindex: "0",
  }),
];

/** Puts an editor into an element's shadow tree, where it needs no inline style, which the page's policy forbids. */
export function mountEditor(host: HTMLElement, owner: Owner) {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open", delegatesFocus: true });
  const settings = new Compartment();
  const view = new EditorView({
    root,
    parent: root,
    extensions: [
      theme,
      language,
      typingOver,
      history(),
      bracketMatching(),
      autocompletion({ icons: false, override: [(context) => complete(context, owner.names())] }),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorState.tabSize.of(2),
      settings.of([]),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((each) => each.annotation(Transaction.remote))) {
          owner.onText(state.doc.toString());
        }
      }),
    ],
  });
  let last = "";
  return {
    show(shown: Shown) {
      const { text, ...rest } = shown;
      const replaced = text !== view.state.doc.toString();
      if (replaced) {
        view.dispatch({
          changes: { from: 0, to: view.state.doc.length, insert: text },
          annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
        });
      }
      if (!replaced && last === JSON.stringify(rest)) return;
      last = JSON.stringify(rest);
      const held = view.state.doc.toString();
      const marks = shown.errors.map((message) => ({ ...placeOf(message, held), message, severity: "error" as const }));
      view.dispatch({ effects: settings.reconfigure(settingsOf(shown)) }, setDiagnostics(view.state, marks));
    },
    destroy: () => view.destroy(),
  };
}
