export type Words = [summary: string, advice: string];
