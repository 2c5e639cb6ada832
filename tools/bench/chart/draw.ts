export interface Group {
  name: string;
  target: number;
  /** One for each sender, where it is known. */
  shares: (number | undefined)[];
}

const WIDTH = 720;
const MARGIN = 16;
const BARS_LEFT = 104;
/** The length of a share of 1, unless one is larger. */
const BARS_WIDTH = 480;
const VALUES_LEFT = BARS_LEFT + BARS_WIDTH + 12;
const TOP = 76;
const BAR_PITCH = 16;
const BAR_HEIGHT = 12;
const GROUP_GAP = 14;
const LEGEND_PITCH = 110;
const COLORS = ['#2f81f7', '#d98324', '#8b949e', '#a371f7', '#2da44e'];

// It has a background of its own, since a page's theme need not be the browser's.
const STYLE = `<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #fff } .track { fill: #eff2f5 } .target { fill: #1f2328 }
@media (prefers-color-scheme: dark) {
  text, .target { fill: #e6edf3 } .page { fill: #0d1117 } .track { fill: #1c222b }
}
</style>`;
const TITLE = 'Deliveries a second, as a share of wire';

/** The target belongs to the first sender. */
export function drawChart(senders: string[], groups: Group[]): string {
  const groupPitch = senders.length * BAR_PITCH + GROUP_GAP;
  const height = TOP + groups.length * groupPitch;
  const scale =
    BARS_WIDTH / Math.max(1, ...groups.flatMap(({ shares }) => shares.map((share) => share ?? 0)));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${TITLE}</title>`,
    STYLE,
    box(0, 0, WIDTH, height, 'class="page"'),
    text(MARGIN, MARGIN, TITLE),
    ...drawLegend(senders),
    ...groups.flatMap((group, index) => drawGroup(group, TOP + index * groupPitch, scale)),
    '</svg>\n',
  ].join('\n');
}

function drawLegend(senders: string[]): string[] {
  const top = MARGIN + 26;
  return [...senders, 'Target'].flatMap((name, index) => {
    const left = BARS_LEFT + index * LEGEND_PITCH;
    const sample =
      index < senders.length ? box(left, top, BAR_HEIGHT, BAR_HEIGHT, fillOf(index)) : tick(left + 8, top);
    return [sample, text(left + 18, top, name)];
  });
}

function drawGroup({ name, target, shares }: Group, top: number, scale: number): string[] {
  const bars = shares.flatMap((share, index) => {
    if (share === undefined) return [];
    const y = top + index * BAR_PITCH;
    return [
      box(BARS_LEFT, y, BARS_WIDTH, BAR_HEIGHT, 'class="track"'),
      box(BARS_LEFT, y, share * scale, BAR_HEIGHT, fillOf(index)),
      text(VALUES_LEFT, y, share.toFixed(2) + (index === 0 ? ` (target ${target.toFixed(2)})` : '')),
    ];
  });
  return [text(MARGIN, top, name), ...bars, tick(BARS_LEFT + target * scale, top)];
}

function fillOf(sender: number): string {
  return `fill="${COLORS[sender % COLORS.length]}"`;
}

function tick(x: number, barTop: number): string {
  return box(x - 1, barTop - 3, 2, BAR_HEIGHT + 6, 'class="target"');
}

function box(x: number, y: number, width: number, height: number, paint: string): string {
  return `<rect x="${Math.round(x)}" y="${y}" width="${Math.round(width)}" height="${height}" ${paint}/>`;
}

function text(x: number, top: number, content: string): string {
  const escaped = content.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${x}" y="${top + BAR_HEIGHT - 1}">${escaped}</text>`;
}
