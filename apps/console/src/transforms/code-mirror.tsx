import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { javascriptLanguage } from '@codemirror/lang-javascript';
import { HighlightStyle, bracketMatching, indentOnInput, syntaxHighlighting } from '@codemirror/language';
import { Compartment, type Extension } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { useEffect, useEffectEvent, useLayoutEffect, useRef, type ReactNode } from 'react';
import { STYLE_NONCE } from '../look/branded.js';

export interface CodeProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  /** The line to mark, from 1. */
  faultyLine?: number | null;
}

const COLOURS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--info)' },
  { tag: [tags.string, tags.regexp], color: 'var(--good)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'var(--warn)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

const THEME = EditorView.theme({
  '&': {
    border: '1px solid var(--line)',
    borderRadius: '0.5rem',
    background: 'var(--card)',
    overflow: 'hidden',
  },
  '&.cm-focused': { outline: '2px solid var(--mantine-color-anchor)' },
  '.cm-scroller': { fontFamily: 'inherit' },
  '.cm-content': { minHeight: '12rem', caretColor: 'var(--ink)' },
  '.cm-gutters': { background: 'var(--sunken)', color: 'var(--muted)', border: 'none' },
  '.cm-placeholder': { color: 'var(--muted)' },
  '.faulty-line': { boxShadow: 'inset 3px 0 var(--bad)', background: 'var(--hover)' },
});

// Chromium would give the new text the selection's colour in an inline style, which the security policy refuses.
const TYPING_OVER = EditorView.domEventHandlers({
  beforeinput(event, view) {
    // The editor may not have heard of the latest selection yet.
    const selection = getSelection();
    const range = selection?.rangeCount ? selection.getRangeAt(0) : undefined;
    if (event.inputType !== 'insertText' || event.data === null || !range || range.collapsed) return false;
    const anchor = view.posAtDOM(range.startContainer, range.startOffset);
    view.dispatch({ selection: { anchor, head: view.posAtDOM(range.endContainer, range.endOffset) } });
    view.dispatch(view.state.replaceSelection(event.data), { userEvent: 'input.type', scrollIntoView: true });
    return true;
  },
});

// Tab is left alone, so that the keyboard can leave the editor.
const EDITING: Extension = [
  ...[history(), keymap.of([...defaultKeymap, ...historyKeymap]), indentOnInput(), bracketMatching()],
  ...[javascriptLanguage, syntaxHighlighting(COLOURS), lineNumbers(), placeholder('No script')],
  ...[THEME, TYPING_OVER, EditorView.lineWrapping, EditorView.cspNonce.of(STYLE_NONCE)],
];

const FAULT = Decoration.line({ class: 'faulty-line' });
const marks = new Compartment();

export default function CodeMirror({ label, value, onChange, faultyLine }: CodeProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const report = useEffectEvent(onChange);
  const firstText = useEffectEvent(() => value);

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current ?? undefined,
      doc: firstText(),
      extensions: [
        EDITING,
        marks.of([]),
        EditorView.contentAttributes.of({ 'aria-label': label }),
        EditorView.updateListener.of(({ docChanged, state }) => docChanged && report(state.doc.toString())),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, [label]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.eq(editor.state.toText(value))) return;
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: value } });
  }, [value]);

  useEffect(() => {
    const marked = EditorView.decorations.compute(['doc'], ({ doc }) =>
      Decoration.set(faultyLine && faultyLine <= doc.lines ? [FAULT.range(doc.line(faultyLine).from)] : []),
    );
    view.current?.dispatch({ effects: marks.reconfigure(marked) });
  }, [faultyLine]);

  return <div ref={parent} className="mono" />;
}
