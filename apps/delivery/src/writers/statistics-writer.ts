export { StatisticsWriter } from '#pipeline';
