/** Makes the error for what a target has no way to do. `what` completes the sentence "The target has no …". */
export type Refuse = (what: string, at?: { offset: number }) => Error;
