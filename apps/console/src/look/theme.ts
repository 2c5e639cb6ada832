import { colorsTuple, createTheme, type MantineColorsTuple, type MantineProviderProps } from '@mantine/core';
import { colord, extend } from 'colord';
import a11y from 'colord/plugins/a11y';

extend([a11y]);

const HOOKLINE_BLUE = '#4353d9';
const DANGER = '#c62f3b';
/** The backgrounds that give a link the least contrast. */
const WORST_BACKGROUND = { light: '#eceef2', dark: '#282c36' };
const GREYS: MantineColorsTuple = [
  '#e3e6ec',
  '#c3c8d2',
  '#a0a7b5',
  '#949baa',
  '#353a46',
  '#282c36',
  '#1f222a',
  '#191c22',
  '#111318',
  '#0b0c10',
];

/** The nearest shade of the operator's colour that can be read as text. */
function readable(color: string, scheme: 'light' | 'dark'): string {
  let shade = colord(color);
  while (!shade.isReadable(WORST_BACKGROUND[scheme])) shade = shade.lighten(scheme === 'dark' ? 0.02 : -0.02);
  return shade.toHex();
}

function variablesFor(color: string, scheme: 'light' | 'dark'): Record<string, string> {
  return {
    '--mantine-color-anchor': readable(color, scheme),
    '--mantine-color-text': 'var(--ink)',
    '--mantine-color-dimmed': 'var(--muted)',
    '--mantine-color-placeholder': 'var(--muted)',
    '--mantine-color-error': 'var(--bad)',
  };
}

export function lookOf(given: string | null): Pick<MantineProviderProps, 'theme' | 'cssVariablesResolver'> {
  const color = given ?? HOOKLINE_BLUE;
  const inputOrder = { defaultProps: { inputWrapperOrder: ['label', 'input', 'error', 'description'] } };
  return {
    theme: createTheme({
      colors: { brand: colorsTuple(color), danger: colorsTuple(DANGER), dark: GREYS },
      primaryColor: 'brand',
      autoContrast: true,
      // Where black and white text have the same contrast.
      luminanceThreshold: 0.179,
      respectReducedMotion: true,
      cursorType: 'pointer',
      defaultRadius: 'md',
      fontFamily: 'Inter, system-ui, sans-serif',
      fontSizes: { xs: '0.75rem', sm: '0.875rem', md: '0.875rem' },
      headings: {
        fontWeight: '600',
        sizes: { h1: { fontSize: '1.375rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
      },
      components: {
        InputWrapper: inputOrder,
        Modal: { defaultProps: { size: 'lg', closeButtonProps: { 'aria-label': 'Close' } } },
        Paper: { defaultProps: { withBorder: true } },
      },
    }),
    cssVariablesResolver: () => ({
      variables: {},
      light: variablesFor(color, 'light'),
      dark: variablesFor(color, 'dark'),
    }),
  };
}
