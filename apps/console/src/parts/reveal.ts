/** A `ref` that scrolls its element into view. Enter can submit a form from a field that is far from the form's result. */
export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}
