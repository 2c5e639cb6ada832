/** Someone else has changed or deleted what a form was about to save. */
export class EditConflict extends Error {}
