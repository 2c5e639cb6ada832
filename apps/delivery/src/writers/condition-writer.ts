export { ConditionWriter } from '#pipeline';
