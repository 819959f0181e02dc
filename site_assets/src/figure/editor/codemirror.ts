/** CodeMirror, set up for Python. It is a separate chunk, loaded when an editor enters the viewport. */
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightSpecialChars,
  type KeyBinding,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

export interface EditorOptions {
  attributes: Record<string, string>;
  onEdit(text: string): void;
}

const ERROR_LINE = Decoration.line({ class: "bf-faulty" });
const CUSTOM_KEYMAP: KeyBinding[] = [
  // It runs the rule, so it must not add a line too.
  { key: "Mod-Enter", run: () => true },
  // By default, Escape would first collapse the selection, and Tab would then indent.
  {
    key: "Escape",
    run: (view) => {
      view.setTabFocusMode(5000);
      return true;
    },
  },
];

export class PythonEditor {
  private readonly view: EditorView;
  private readonly extensions: Extension;
  private readonly errorMarks = new Compartment();
  /** The other tabs' states, each with its own undo history. */
  private readonly inactiveStates = new Map<string, EditorState>();
  private tab?: string;

  constructor(parent: Element, { attributes, onEdit }: EditorOptions) {
    this.extensions = [
      [lineNumbers(), highlightSpecialChars(), history(), bracketMatching(), EditorView.lineWrapping],
      [pythonLanguage, indentUnit.of("    "), indentOnInput(), syntaxHighlighting(classHighlighter)],
      keymap.of([...CUSTOM_KEYMAP, ...defaultKeymap, ...historyKeymap, indentWithTab]),
      EditorView.contentAttributes.of(attributes),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        const isUserEdit = !transactions.some((transaction) => transaction.annotation(Transaction.remote));
        if (docChanged && isUserEdit) onEdit(state.doc.toString());
      }),
      this.errorMarks.of([]),
    ];
    this.view = new EditorView({ parent });
  }

  /** Shows a tab's text, and marks `line` as the location of an error. */
  showTab(tab: string, text: string, line?: number | null): void {
    const { view } = this;
    if (tab !== this.tab) {
      if (this.tab) this.inactiveStates.set(this.tab, view.state);
      view.setState(
        this.inactiveStates.get(tab) ?? EditorState.create({ doc: text, extensions: this.extensions }),
      );
      this.tab = tab;
    }
    if (!view.state.doc.eq(view.state.toText(text))) {
      const changes = { from: 0, to: view.state.doc.length, insert: text };
      view.dispatch({ changes, annotations: Transaction.remote.of(true) });
    }
    const { doc } = view.state;
    const marked = line ? [ERROR_LINE.range(doc.line(Math.min(line, doc.lines)).from)] : [];
    view.dispatch({
      effects: this.errorMarks.reconfigure(EditorView.decorations.of(Decoration.set(marked))),
    });
  }

  focusAt(position: number): void {
    this.view.dispatch({ selection: { anchor: Math.min(position, this.view.state.doc.length) } });
    this.view.focus();
  }

  destroy(): void {
    this.view.destroy();
  }
}
